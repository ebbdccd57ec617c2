//! Grades a model's query: first on the supplied rows, then by a search that it cannot slip out of.

mod doubts;

use std::collections::VecDeque;
use std::sync::Arc;

pub use doubts::Doubt;

use crate::check::evidence::{self, CaseReport};
use crate::check::options::Options;
use crate::check::supplied::{self, Supplied};
use crate::check::{self, Case, setup};
use crate::data::state::Output;
use crate::engine::{Denied, Failure, Source};
use crate::jobs::dataset::{Origin, Shelf};
use crate::sql::query::{arms, limits};
use crate::support::error::{Error, Result};

/// A budget that is small enough for each step of a training run.
pub const SEARCHED_STATES: usize = 500;
/// Each costs a run on the supplied rows, and a search if it matches there.
const MOST_PARTS: usize = 6;
/// A trainer grades a group of answers to one question, then the next group.
const REMEMBERED_GOLDS: usize = 16;
/// On the supplied rows a candidate may take this many times the step limit, and this many times the gold's steps.
const STEP_LIMITS: u64 = 10;
const STEPS_OF_GOLD: u64 = 50;

/// What a query returns on the supplied rows.
pub struct Answer {
    pub columns: Vec<String>,
    pub output: Output,
    steps: u64,
}

pub enum Grade {
    /// It is not one query that runs on the supplied rows.
    Fails(Failure),
    /// Its output on them is not the gold's.
    Differs(Answer),
    /// It matches there. The report has a state on which it differs or fails.
    Refuted(Answer, Box<CaseReport>),
    /// It matches there, and something of its own keeps the search from vouching for it.
    Unearned(Answer, Doubt),
    /// It matches there, and the search can vouch for no answer to this question, not even the gold.
    Undecided(Answer),
    /// It matches there, and nothing was found against it.
    Holds(Answer),
}

/// What one thread keeps between answers.
#[derive(Default)]
pub struct Grader {
    pub shelf: Shelf,
    /// Whether any counterexample will do, so that no time goes into finding an ordinary one.
    pub is_hasty: bool,
    golds: VecDeque<(Origin, String, Arc<Answer>)>,
}

fn answer(source: &Source, sql: &str, options: &Options) -> std::result::Result<Answer, Failure> {
    let (vetted, before) = (Denied::new(&**source, &options.deny).vet(&**source, sql)?, source.steps_spent());
    let output = source.query(&vetted.sql)?;
    Ok(Answer { columns: vetted.columns, output, steps: source.steps_spent() - before })
}

fn with_candidate(case: &Case, candidate: &str) -> Case {
    Case { queries: [case.queries[0].clone(), candidate.to_owned()], ..case.clone() }
}

impl Grader {
    /// A grader must always be given the same options, but for those of the search.
    pub fn gold(&mut self, origin: &Origin, sql: &str, options: &Options) -> Result<Arc<Answer>> {
        if let Some((.., known)) = self.golds.iter().find(|(own, text, _)| text == sql && own == origin) {
            return Ok(known.clone());
        }
        let source = self.shelf.open(origin, options)?.source_within(options)?;
        let gold = answer(&source, &options.compare.edited(sql, false), options);
        let gold = Arc::new(gold.map_err(|failure| Error::input("the gold query", failure))?);
        self.golds.truncate(REMEMBERED_GOLDS - 1);
        self.golds.push_front((origin.clone(), sql.to_owned(), gold.clone()));
        Ok(gold)
    }

    /// For an answer that held, whose case now starts with the witnesses of others. Only a finding there is searched on.
    #[cfg(feature = "python")]
    pub fn regrade(&mut self, origin: &Origin, case: &Case, options: &Options) -> Result<Grade> {
        match self.on_lent_states(origin, case, options)? {
            Grade::Refuted(..) => self.grade(origin, case, options),
            Grade::Unearned(own, _) => Ok(Grade::Holds(own)),
            grade => Ok(grade),
        }
    }

    /// An error is the fault of the gold query, the database or the options, and never of the candidate.
    pub fn grade(&mut self, origin: &Origin, case: &Case, options: &Options) -> Result<Grade> {
        let searched = self.search(origin, case, options)?;
        if matches!(searched.0, Grade::Holds(_))
            && options.max_states > 0
            && let Some(grade) = self.refuted_through_a_part(origin, case, options)?
        {
            return Ok(grade);
        }
        let (own, doubt) = match searched {
            (Grade::Holds(own), Some(shrunk)) => {
                match self.search(origin, &with_candidate(case, &shrunk), options)?.0 {
                    Grade::Holds(_) => return Ok(Grade::Holds(own)),
                    _ => (own, Doubt::Limit),
                }
            }
            (Grade::Unearned(own, doubt), _) => (own, doubt),
            (grade, _) => return Ok(grade),
        };
        // Only the gold decides whether a question goes unscored, or a candidate would learn to bring that about.
        Ok(match self.search(origin, &with_candidate(case, &case.queries[0]), options)?.0 {
            Grade::Holds(_) => Grade::Unearned(own, doubt),
            _ => Grade::Undecided(own),
        })
    }

    /// What is wrapped around a query changes which states are drawn. So a part of the candidate that could be an
    /// answer by itself gets the search that it would get alone, and the whole is tried on its witness.
    fn refuted_through_a_part(
        &mut self,
        origin: &Origin,
        case: &Case,
        options: &Options,
    ) -> Result<Option<Grade>> {
        let [gold, candidate] = &case.queries;
        let dialect = self.shelf.open(origin, options)?.source().dialect();
        let parts = arms::sources(dialect, candidate).into_iter();
        for part in parts.filter(|part| !gold.contains(part)).take(MOST_PARTS) {
            let alone = with_candidate(case, part);
            let Grade::Refuted(_, report) = self.search(origin, &alone, options)?.0 else { continue };
            let lent = case.clone().starting_with(report.witness_to_lend().into_iter().collect());
            if let Grade::Refuted(..) = self.on_lent_states(origin, &lent, options)? {
                return Ok(Some(self.search(origin, &lent, options)?.0));
            }
        }
        Ok(None)
    }

    fn on_lent_states(&mut self, origin: &Origin, case: &Case, options: &Options) -> Result<Grade> {
        Ok(self.search(origin, case, &options.clone().max_states(0))?.0)
    }

    /// One search. A candidate that holds may come back with the LIMITs that the gold lacks made small.
    fn search(&mut self, origin: &Origin, case: &Case, options: &Options) -> Result<(Grade, Option<String>)> {
        let gold = self.gold(origin, &case.queries[0], options)?;
        let source = self.shelf.open(origin, options)?.source();
        let mut report = setup::blank_report(Some(&source), case, options)?;
        let mut problem = match setup::problem(&source, case, options)? {
            Ok(problem) => problem,
            Err(error) => {
                let alone = with_candidate(case, &case.queries[0]);
                return match setup::problem(&source, &alone, options)? {
                    Ok(_) => Ok((Grade::Fails(Failure::new(error.category, error.message)), None)),
                    Err(error) => Err(Error::input("the gold query", error.message)),
                };
            }
        };
        let steps = options.max_steps.saturating_mul(STEP_LIMITS).saturating_add(gold.steps * STEPS_OF_GOLD);
        source.limit_steps(steps).map_err(Error::internal)?;
        let own = match source.unless_storage(answer(&source, &problem.queries[1].sql, options))? {
            Ok(own) => own,
            Err(failure) => return Ok((Grade::Fails(failure), None)),
        };
        if supplied::aim_of(&problem, &[Ok(gold.output.clone()), Ok(own.output.clone())]).is_some() {
            return Ok((Grade::Differs(own), None));
        }
        if options.max_states == 0 && case.bank.is_none() {
            return Ok((Grade::Holds(own), None));
        }
        (problem.candidate_must_finish, problem.seeks_ordinary) = (true, !self.is_hasty);
        problem.seeks_cause = !self.is_hasty;
        let dialect = source.dialect();
        let options = &options.clone().max_states(doubts::budget(dialect, &case.queries, options.max_states));
        let workings = check::investigate(&problem, Supplied::sampled(&problem)?, case, options, &mut report);
        let shrunk = limits::shrunk(dialect, &case.queries[1], &workings.reference_sizes);
        // A candidate earns nothing by making that search slow, nor by the ties under a LIMIT of its own.
        if workings.may_be_ordinary || shrunk.is_some() || (self.is_hasty && !report.needs.is_empty()) {
            (report.realism, report.needs) = Default::default();
        }
        report.headline = evidence::headline(&report);
        if doubts::is_refuted(&report) {
            return Ok((Grade::Refuted(own, Box::new(report)), None));
        }
        Ok(match doubts::about(dialect, &report) {
            Some(doubt) => (Grade::Unearned(own, doubt), None),
            None => (Grade::Holds(own), shrunk),
        })
    }
}
