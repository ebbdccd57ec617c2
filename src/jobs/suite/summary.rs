//! The counts of a suite: from each official score down to what survives the search.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::case::{Outcome, SuiteCase};
use super::grades::Refutation;
use super::paired::{self, PairedTest};
use crate::check::evidence::{Status, Validity};
use crate::check::realism::Realism;
use crate::data::compare::Compare;
use crate::jobs::scores::Score;
use crate::jobs::scores::{is_bird_level, rank_of_level};

/// How many cases came to each result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SuiteSummary {
    /// The cases that were checked.
    pub cases: usize,
    /// Those with each status.
    pub statuses: BTreeMap<Status, usize>,
    /// The counterexamples of each validity.
    pub validities: BTreeMap<Validity, usize>,
    /// The counterexamples of each grade.
    #[serde(default)]
    pub realism: BTreeMap<Realism, usize>,
    /// The counterexamples to queries that agree on the supplied rows.
    pub hidden_by_supplied_rows: usize,
    /// The score that systems are ranked by: that of `--compare`, else BIRD's for BIRD's difficulties, else Spider's.
    pub(crate) ranked_by: String,
    /// Each system's scores, in the order of its file.
    pub(crate) systems: Vec<SystemSummary>,
    /// For each two systems, whether one does better.
    #[serde(default)]
    pub(crate) paired_tests: Vec<PairedTest>,
    /// The questions on which most of several systems are refuted alike.
    pub(crate) suspect_gold: Vec<SuspectGold>,
}

/// One system's scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SystemSummary {
    /// Its name, if there are several.
    pub system: Option<String>,
    /// How many of its answers came to each outcome.
    pub outcomes: BTreeMap<Outcome, usize>,
    /// Its place by the official score, from 1.
    pub official_rank: usize,
    /// Its place by what stands.
    #[serde(default)]
    pub standing_rank: usize,
    /// Its place by what survives.
    pub surviving_rank: usize,
    /// Each difficulty, then `all`.
    pub levels: Vec<Level>,
}

/// The scores on the questions of one difficulty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Level {
    /// The difficulty, or `all`.
    pub difficulty: String,
    /// The questions whose reference runs.
    pub scored: usize,
    /// Spider's execution accuracy.
    pub spider: Funnel,
    /// The same with DISTINCT kept.
    pub spider_keep_distinct: Funnel,
    /// BIRD's execution accuracy.
    pub bird: Funnel,
    /// The mean of BIRD's soft F1.
    pub bird_soft_f1: f64,
}

/// What becomes of the answers that one official score passes. `refuted`, the next three counts and `surviving` add up to `official`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Funnel {
    /// The answers that the score passes.
    pub official: Accuracy,
    /// Those that the search refuted.
    pub refuted: usize,
    /// Those that differ by a tie-break.
    pub tie_dependent: usize,
    /// Those that passed as empty against empty, and that the search did not exercise.
    pub empty_only: usize,
    /// The others without a verdict.
    pub undecided: usize,
    /// The rest.
    pub surviving: Accuracy,
    /// Of all that the score passes, those that passed as empty against empty, whatever the search then found.
    pub empty_passes: usize,
    /// Of the refuted, those with an ordinary counterexample under the score's own rule.
    #[serde(default)]
    pub ordinary: usize,
    /// Those with only an edge case under that rule.
    #[serde(default)]
    pub edge_case: usize,
    /// Those on which a search under that rule found only a tie, or reached no verdict.
    #[serde(default)]
    pub unsettled: usize,
    /// Those whose difference that rule overlooks.
    #[serde(default)]
    pub forgiven: usize,
    /// All that the score passes but the `ordinary`.
    #[serde(default)]
    pub standing: Accuracy,
}

/// A share of the scored questions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Accuracy {
    /// How many.
    pub count: usize,
    /// From 0 to 1.
    pub share: f64,
    /// Wilson's 95% confidence interval of the share.
    pub interval: [f64; 2],
}

/// A question whose gold query deserves a second look.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SuspectGold {
    /// The question.
    pub case_id: String,
    /// Its text.
    #[serde(default)]
    pub question: Option<String>,
    /// The line of the first of those answers.
    #[serde(default)]
    pub line: usize,
    /// The systems that are refuted with the same kind of difference, cause and clause.
    pub systems: Vec<String>,
    /// What the first of them shows.
    pub difference: String,
}

impl Accuracy {
    fn of(count: usize, total: usize) -> Self {
        const Z: f64 = 1.959_964;
        if total == 0 {
            return Self { count, share: 0.0, interval: [0.0, 1.0] };
        }
        let (share, total) = (count as f64 / total as f64, total as f64);
        let pull = Z * Z / total;
        let spread = Z * (share * (1.0 - share) / total + pull / (4.0 * total)).sqrt();
        Self {
            count,
            share,
            interval: [-spread, spread].map(|by| ((share + pull / 2.0 + by) / (1.0 + pull)).clamp(0.0, 1.0)),
        }
    }
}

impl Funnel {
    fn of(scored: &[&SuiteCase], score: Score) -> Self {
        let passed =
            scored.iter().filter(|case| case.scores.is_some_and(|own| own.passes(score))).collect_vec();
        let count = |outcome| passed.iter().filter(|case| case.outcome == outcome).count();
        let [refuted, tie_dependent, empty_only] =
            [Outcome::Refuted, Outcome::TieDependent, Outcome::EmptyOnly].map(count);
        let surviving = count(Outcome::Survived) + count(Outcome::RightlyDeclined);
        let [ordinary, edge_case, unsettled, forgiven] =
            [Refutation::Ordinary, Refutation::EdgeCase, Refutation::Unsettled, Refutation::Forgiven]
                .map(|grade| passed.iter().filter(|case| case.refutation(score) == Some(grade)).count());
        Self {
            ordinary,
            edge_case,
            unsettled,
            forgiven,
            standing: Accuracy::of(passed.len() - ordinary, scored.len()),
            official: Accuracy::of(passed.len(), scored.len()),
            refuted,
            tie_dependent,
            empty_only,
            undecided: passed.len() - refuted - tie_dependent - empty_only - surviving,
            surviving: Accuracy::of(surviving, scored.len()),
            empty_passes: passed.iter().filter(|case| case.both_empty).count(),
        }
    }
}

impl Level {
    fn of(difficulty: &str, scored: &[&SuiteCase]) -> Self {
        let soft_f1: f64 = scored.iter().flat_map(|case| case.scores).map(|scores| scores.bird_soft_f1).sum();
        Self {
            difficulty: difficulty.to_owned(),
            scored: scored.len(),
            spider: Funnel::of(scored, Score::Spider),
            spider_keep_distinct: Funnel::of(scored, Score::SpiderKeepDistinct),
            bird: Funnel::of(scored, Score::Bird),
            // Adding zero turns the -0.0 of an empty sum into 0.0.
            bird_soft_f1: soft_f1 / scored.len().max(1) as f64 + 0.0,
        }
    }

    pub(crate) fn funnels(&self) -> [(&'static str, &Funnel); 3] {
        [("spider", &self.spider), ("spider_keep_distinct", &self.spider_keep_distinct), ("bird", &self.bird)]
    }
}

impl SystemSummary {
    fn of(cases: &[SuiteCase]) -> Self {
        let scored = cases.iter().filter(|case| case.scores.is_some()).collect_vec();
        let groups =
            scored.iter().copied().into_group_map_by(|case| case.difficulty.as_deref().unwrap_or("unknown"));
        let groups = groups.into_iter().sorted_by_key(|&(level, _)| (rank_of_level(level), level));
        Self {
            system: cases[0].system.clone(),
            outcomes: cases.iter().map(|case| case.outcome).counts().into_iter().collect(),
            official_rank: 1,
            standing_rank: 1,
            surviving_rank: 1,
            levels: groups
                .map(|(level, group)| Level::of(level, &group))
                .chain([Level::of("all", &scored)])
                .collect(),
        }
    }

    pub(crate) fn overall(&self, score: &str) -> Option<&Funnel> {
        self.levels.last()?.funnels().into_iter().find(|(name, _)| *name == score).map(|(_, funnel)| funnel)
    }
}

fn suspect_gold(cases: &[SuiteCase], systems: usize) -> Vec<SuspectGold> {
    let refuted = cases
        .iter()
        .filter(|case| case.outcome == Outcome::Refuted)
        .filter_map(|case| Some((case, case.difference.as_ref()?)));
    let alike = refuted.into_group_map_by(|(case, difference)| {
        let clause = difference.clause.as_ref().map(|parting| parting.clause);
        (
            &case.case_id,
            &case.reference_sql,
            difference.kind.to_string(),
            difference.cause.map(|cause| cause.to_string()),
            clause,
        )
    });
    let groups =
        alike.into_values().sorted_by_key(|group| (group[0].0.realism, group[0].0.line)).map(|group| {
            SuspectGold {
                case_id: group[0].0.case_id.clone(),
                question: group[0].0.question.clone(),
                line: group[0].0.line,
                systems: group.iter().filter_map(|(case, _)| case.system.clone()).unique().collect(),
                difference: group[0].1.summary.clone(),
            }
        });
    groups.filter(|suspect| 2 * suspect.systems.len() > systems).collect()
}

impl SuiteSummary {
    /// The cases are in the order of their lines.
    pub(super) fn of(cases: &[SuiteCase]) -> Self {
        let mut summary = Self { cases: cases.len(), ..Self::default() };
        for case in cases {
            *summary.statuses.entry(case.status).or_default() += 1;
            if let Some(validity) = case.validity.filter(|_| case.status == Status::CounterexampleFound) {
                *summary.validities.entry(validity).or_default() += 1;
                case.realism.into_iter().for_each(|grade| *summary.realism.entry(grade).or_default() += 1);
                summary.hidden_by_supplied_rows +=
                    usize::from(case.original_state.outputs_match == Some(true));
            }
        }
        let is_birds = |case: &SuiteCase| match case.comparison.rule {
            Compare::Strict => case.difficulty.as_deref().is_some_and(is_bird_level),
            rule => rule == Compare::Bird,
        };
        summary.ranked_by = if cases.iter().any(is_birds) { "bird" } else { "spider" }.to_owned();
        summary.systems = cases.chunk_by(|a, b| a.system == b.system).map(SystemSummary::of).collect();
        let shares = |system: &SystemSummary| {
            system.overall(&summary.ranked_by).map_or([0.0; 3], |funnel| {
                [funnel.official.share, funnel.standing.share, funnel.surviving.share]
            })
        };
        let shares = summary.systems.iter().map(shares).collect_vec();
        for (system, own) in summary.systems.iter_mut().zip(&shares) {
            [system.official_rank, system.standing_rank, system.surviving_rank] =
                [0, 1, 2].map(|at| 1 + shares.iter().filter(|other| other[at] > own[at]).count());
        }
        summary.paired_tests = paired::tests(cases, &summary.ranked_by);
        summary.suspect_gold = suspect_gold(cases, summary.systems.len());
        summary
    }
}

#[cfg(test)]
mod tests {
    use super::Accuracy;

    #[test]
    fn the_interval_is_wilsons() {
        let rounded = |count, total| Accuracy::of(count, total).interval.map(|end| (end * 1e4).round());
        assert_eq!(rounded(81, 263), [2553.0, 3662.0]);
        assert_eq!(rounded(0, 20), [0.0, 1611.0]);
    }
}
