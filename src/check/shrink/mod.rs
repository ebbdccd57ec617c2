//! Makes a witness as simple as it can be: the fewest rows, then the plainest values.
//!
//! Passes run to a fixed point. Testing ties is slow, so each pass first keeps any difference at all, and
//! runs again with the ties tested only if what it reached is no longer firm.

mod rows;
mod values;

use crate::check::oracle::{Effort, Firmness, Grade, Oracle, Rigor, Verdict};
use crate::check::search::Guide;
use crate::data::state::{Output, State};
use crate::engine::Failure;

/// How many rows may be loaded in all, which is a few seconds' work.
const ROW_BUDGET: usize = 6_000_000;
/// All runs together may take this many times the steps of one.
const RUNS_OF_STEPS: u64 = 30;

/// What a witness must go on showing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// A difference of at least this grade.
    Difference(Grade),
    CandidateFailure,
}

pub enum Shown {
    Difference([Output; 2], Firmness),
    CandidateFailure(Output, Failure),
}

pub struct Witness {
    /// The rows to insert, with the triggers on.
    pub state: State,
    /// The rows that the queries then see.
    pub at_rest: State,
    pub shown: Shown,
    pub rigor: Rigor,
    pub is_minimal: bool,
}

impl Shown {
    pub fn grade(&self) -> Option<Grade> {
        match self {
            Self::Difference(_, firmness) => Some(firmness.grade),
            Self::CandidateFailure(..) => None,
        }
    }
}

/// `None` if the state does not show what is aimed at, on a close look.
pub fn shrink(oracle: &mut Oracle<'_>, guide: &Guide<'_>, state: &State, aim: Aim) -> Option<Witness> {
    let step_budget =
        oracle.steps_spent().saturating_add(oracle.problem.limits.steps.saturating_mul(RUNS_OF_STEPS));
    let mut shrinker = Shrinker {
        oracle,
        guide,
        state: state.clone(),
        aim,
        effort: None,
        rows_left: ROW_BUDGET,
        step_budget,
    };
    let shown = [Effort::Quick, Effort::Full].into_iter().find_map(|effort| {
        (shrinker.state, shrinker.aim) = (state.clone(), aim);
        shrinker.look(state, effort)?;
        shrinker.run(effort)
    })?;
    let is_minimal = !shrinker.is_spent();
    let (state, rigor) = (shrinker.state, oracle.rigor);
    Some(Witness { at_rest: oracle.rows_at_rest(&state).clone(), state, shown, rigor, is_minimal })
}

struct Shrinker<'s, 'a> {
    oracle: &'s mut Oracle<'a>,
    guide: &'s Guide<'s>,
    state: State,
    aim: Aim,
    /// How hard the ties are tested, if at all.
    effort: Option<Effort>,
    rows_left: usize,
    step_budget: u64,
}

impl Shrinker<'_, '_> {
    fn run(&mut self, effort: Effort) -> Option<Shown> {
        self.simplify(effort);
        while self.apply(rows::each_row, effort) {
            self.simplify(effort);
        }
        self.look(&self.state.clone(), Effort::Full)
    }

    fn simplify(&mut self, effort: Effort) {
        let least = self.aim;
        self.apply(rows::fewer, effort);
        // Rows that break the rules are only worth showing as they were observed.
        while self.oracle.rigor == Rigor::Full {
            let rows = self.state.clone();
            if least == Aim::Difference(Grade::Weak) {
                // A difference that holds under every tie-break also holds under another version's plan.
                self.aim = Aim::Difference(Grade::Strong);
                if self.look(&rows, effort).is_none() && !values::sharpen(self, effort) {
                    self.aim = least;
                }
            }
            self.apply(values::plainer, effort);
            let plain = self.state.clone();
            self.aim = least;
            if plain == rows || !self.apply(rows::fewer, effort) {
                break;
            }
        }
    }

    /// Returns whether the pass changed the state.
    fn apply(&mut self, pass: fn(&mut Self), effort: Effort) -> bool {
        let before = self.state.clone();
        self.effort = None;
        pass(self);
        if self.state != before && self.look(&self.state.clone(), effort).is_none() {
            (self.state, self.effort) = (before.clone(), Some(effort));
            pass(self);
        }
        self.state != before
    }

    fn look(&mut self, state: &State, effort: Effort) -> Option<Shown> {
        match (self.oracle.judge(state), self.aim) {
            (Verdict::Differs(outputs), Aim::Difference(least)) => {
                let firmness = self.oracle.firmness(state, &outputs, effort).ok()?;
                (firmness.grade >= least).then_some(Shown::Difference(outputs, firmness))
            }
            (Verdict::CandidateFails(output, failure), Aim::CandidateFailure) => {
                Some(Shown::CandidateFailure(output, failure))
            }
            _ => None,
        }
    }

    fn is_spent(&self) -> bool {
        self.rows_left == 0
            || self.oracle.steps_spent() > self.step_budget
            || self.oracle.problem.limits.is_overdue()
    }

    /// Keeps a change if the state still shows what it should.
    fn attempt(&mut self, change: impl FnOnce(&mut State)) -> bool {
        if self.is_spent() {
            return false;
        }
        let mut changed = self.state.clone();
        change(&mut changed);
        if changed == self.state {
            return false;
        }
        let runs = if self.effort.is_some() { 4 } else { 1 };
        self.rows_left = self.rows_left.saturating_sub(runs * (10 + changed.row_count()));
        let holds = match (self.effort, self.aim) {
            (Some(effort), _) => self.look(&changed, effort).is_some(),
            (None, Aim::Difference(_)) => matches!(self.oracle.judge(&changed), Verdict::Differs(_)),
            (None, Aim::CandidateFailure) => {
                matches!(self.oracle.judge(&changed), Verdict::CandidateFails(..))
            }
        };
        if holds {
            self.state = changed;
        }
        holds
    }
}
