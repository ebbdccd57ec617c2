//! A whole database's tables, for states that serve any query.

use crate::check::oracle::{Oracle, Problem, Rejection, Rigor};
use crate::check::samples::Samples;
use crate::check::search::Repairer;
use crate::check::search::{Guide, Random};
use crate::data::state::{State, TableRows};
use crate::engine::Source;
use crate::sql::query::Model;
use crate::support::error::{Error, Result};

pub struct World<'a> {
    pub guide: Guide<'a>,
    oracle: Oracle<'a>,
    samples: Vec<TableRows>,
    /// Why the last state that was turned away is not valid.
    pub objection: String,
    /// Set once a state has passed a limit. A trigger or a rule that does so once would do so on every draw.
    is_stuck: bool,
}

/// A valid state: the rows to insert, and those that the tables then hold.
#[derive(Clone)]
pub struct Admitted {
    pub state: State,
    pub tables: Vec<TableRows>,
}

impl<'a> World<'a> {
    /// The supplied rows only count where a JSON Schema may ask for values that do not suit their columns' types.
    pub fn new(source: &Source, problem: &'a Problem<'a>, model: &'a Model) -> Result<Self> {
        let oracle =
            Oracle::new(problem, Rigor::Full).map_err(|failure| Error::input(source.name(), failure))?;
        let samples = match problem.rules.constraints {
            Some(_) => Samples::read(problem)?.rows,
            None => problem.scope.empty_state(),
        };
        let (samples, guide) = (
            problem.scope.labelled(&samples),
            Guide::with_private_samples(problem, model, &Samples::of(samples)),
        );
        Ok(Self { guide, oracle, samples, objection: String::new(), is_stuck: false })
    }

    /// A guide to a pair of queries on a part of it.
    pub fn guide_for<'p>(&self, problem: &'p Problem<'p>, model: &'p Model) -> Guide<'p> {
        Guide::with_private_samples(problem, model, &Samples::of(problem.scope.project(&self.samples)))
    }

    pub fn unless_stuck(&self, name: &str) -> Result<()> {
        if self.is_stuck {
            Err(Error::input(name, format!("a state cannot be loaded: {}", self.objection)))
        } else {
            Ok(())
        }
    }

    /// The state with its keys and parents mended, if it is then valid.
    pub fn admit(&mut self, mut state: State, random: &mut Random) -> Option<Admitted> {
        if self.is_stuck {
            return None;
        }
        Repairer::new(&self.guide).repair(&mut state, random);
        if let Err(rejection) = self.oracle.validate(&state) {
            self.is_stuck =
                matches!(&rejection, Rejection::Unfinished(failure) if failure.category.is_limit());
            self.objection = rejection.to_string();
            return None;
        }
        Some(Admitted { tables: self.guide.scope.labelled(self.oracle.rows_at_rest(&state)), state })
    }
}
