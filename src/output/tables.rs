//! A suite's scores as tables of text, for the terminal, Markdown and HTML alike.

use itertools::Itertools;

use super::grid::Grid;
use crate::check::evidence::{OriginalState, counted};
use crate::jobs::suite::{Accuracy, Outcome, SuiteCase, SuiteReport, SystemSummary};

/// What the funnel does not show.
const APART: [(Outcome, &str); 6] = [
    (Outcome::Failed, "blank or failing"),
    (Outcome::Refused, "refused for a denied column"),
    (Outcome::RightlyDeclined, "rightly declined"),
    (Outcome::WronglyDeclined, "wrongly declined"),
    (Outcome::WronglyAnswered, "answered though unanswerable"),
    (Outcome::GoldFailed, "in no score, because the gold fails"),
];

fn percent(accuracy: Accuracy) -> String {
    format!("{:.1}%", 100.0 * accuracy.share)
}

fn with_interval(accuracy: Accuracy) -> String {
    let [low, high] = accuracy.interval.map(|end| 100.0 * end);
    format!("{} = {} ({low:.1}–{high:.1})", accuracy.count, percent(accuracy))
}

fn of_system(system: &SystemSummary) -> Option<[Grid; 2]> {
    let all = system.levels.last()?;
    let whose = system.system.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    let funnels = all.funnels().map(|(name, funnel)| {
        let counts = [funnel.refuted, funnel.tie_dependent, funnel.empty_only, funnel.undecided]
            .map(|count| count.to_string());
        [&[name.to_owned(), with_interval(funnel.official)][..], &counts, &[with_interval(funnel.surviving)]]
            .concat()
    });
    let title = format!("{whose}{}, with 95% intervals", counted(all.scored, "scored question"));
    let mut overall = Grid::of_text(
        title,
        &["score", "official", "refuted", "tie", "empty", "undecided", "surviving"],
        funnels,
    );
    let apart = APART
        .iter()
        .filter_map(|(outcome, words)| Some(format!("{} {words}", system.outcomes.get(outcome)?)));
    let empty = (all.bird.empty_passes > 0)
        .then(|| format!("{} passed as empty against empty before the search", all.bird.empty_passes));
    let apart = empty.into_iter().chain(apart).join("; ");
    overall.note = Some(format!("Answers: {apart}.")).filter(|_| !apart.is_empty());
    let levels = system.levels.iter().map(|level| {
        let scores = level
            .funnels()
            .map(|(_, funnel)| format!("{} → {}", percent(funnel.official), percent(funnel.surviving)));
        [
            &[level.difficulty.clone(), level.scored.to_string()][..],
            &scores,
            &[format!("{:.1}%", 100.0 * level.bird_soft_f1)],
        ]
        .concat()
    });
    let header = ["difficulty", "questions", "spider", "spider_keep_distinct", "bird", "bird_soft_f1"];
    Some([overall, Grid::of_text(format!("{whose}Official → surviving, by difficulty"), &header, levels)])
}

/// `most_suspects` is how many of the suspect gold queries to list.
pub fn of(report: &SuiteReport, most_suspects: usize) -> Vec<Grid> {
    let summary = &report.summary;
    let mut grids = summary.systems.iter().filter_map(of_system).flatten().collect_vec();
    let is_rowless =
        |case: &&SuiteCase| case.search.states_tested > 0 && case.original_state == OriginalState::default();
    let rowless = report.cases.iter().filter(is_rowless).count();
    if let Some(first) = grids.first_mut().filter(|_| 2 * rowless > report.cases.len()) {
        let caution =
            "Most of these queries read tables that have no rows, so the official scores say little.";
        first.note = Some(first.note.take().map_or(caution.to_owned(), |note| format!("{note} {caution}")));
    }
    if summary.systems.len() > 1 {
        let ranking =
            summary.systems.iter().sorted_by_key(|system| system.surviving_rank).filter_map(|system| {
                let (funnel, ranks) = (
                    system.overall(&summary.ranked_by)?,
                    format!("{} → {}", system.official_rank, system.surviving_rank),
                );
                Some(vec![
                    system.system.clone()?,
                    with_interval(funnel.official),
                    with_interval(funnel.surviving),
                    ranks,
                ])
            });
        grids.push(Grid::of_text(
            format!("The systems, by {}", summary.ranked_by),
            &["system", "official", "surviving", "rank"],
            ranking,
        ));
    }
    if !summary.suspect_gold.is_empty() {
        let suspects = summary.suspect_gold.iter().take(most_suspects);
        let suspects = suspects.map(|suspect| {
            vec![suspect.case_id.clone(), suspect.systems.join(", "), suspect.difference.clone()]
        });
        let mut grid = Grid::of_text(
            "Most systems are refuted alike here, so read the gold".to_owned(),
            &["question", "systems", "difference"],
            suspects,
        );
        grid.rest = summary
            .suspect_gold
            .len()
            .checked_sub(most_suspects)
            .filter(|&more| more > 0)
            .map(|more| format!("and {more} more"));
        grids.push(grid);
    }
    grids
}
