//! Decides which state to try next: a new one, a change to one that showed something, or a large one.

use std::collections::VecDeque;

use rand::prelude::*;

use super::Random;
use super::contest::Dealer;
use super::coverage::{Approach, Coverage};
use super::grow::{Grower, Growth};
use super::guide::Guide;
use super::homing::Homing;
use super::mutate::{Mutator, random_manner};
use super::repair::Repairer;
use super::stamp::{Manner, Placement, Stamper};
use super::tuning::{SIZE_LIMIT, Tuning, one_of};
use crate::check::oracle::Oracle;
use crate::data::state::State;
use crate::sql::query::tree::Query;
use crate::sql::query::{Clause, Expr};

pub struct Generator<'a> {
    guide: &'a Guide<'a>,
    random: Random,
    corpus: Vec<State>,
    /// The kept states that gave rows. Where those are rare, the others would crowd them out.
    lively: Vec<State>,
    /// The last few that gave rows and are too large to keep.
    large: VecDeque<State>,
    /// States that were worked out elsewhere, and come next.
    pub queue: Vec<State>,
    /// Where the queries sort in different ways, the small numbers of rows at which a result is cut.
    crowds: Vec<usize>,
    /// The sizes still to be built.
    sizes: VecDeque<usize>,
    /// Where the queries part at a LIMIT, the sizes that an output is still to pass.
    cuts: Vec<usize>,
    /// The smallest state that gave rows.
    fruitful: Option<State>,
    /// The smallest whose difference rests on a tie, where the queries group.
    tied: Option<State>,
    /// Whether a count of rows may have to be met by each of a number of groups.
    is_nested: bool,
    /// How many states in a hundred are contests.
    contest_share: usize,
    /// The kept state that was last mutated.
    parent: Option<State>,
    /// A state that has been tried. The next copy is written over it, which spares allocating its rows.
    pub spent: State,
    /// With whether it is a crowd.
    layout: Option<(State, bool)>,
    /// What is next, once a large state has given rows.
    split: Option<State>,
    splits_made: usize,
    large_homings: usize,
    made: usize,
}

/// Whether both queries end by keeping that many rows in one order. What differs past the cut then differs before it too.
fn is_idle_cut(guide: &Guide<'_>, size: usize) -> bool {
    let model = guide.model;
    let only_ends_with_it = |side: usize| {
        let is_cut = |tree: &Query| tree.limit == Some(Expr::integer(size as i64)) && tree.offset.is_none();
        model.trees[side].as_ref().is_some_and(is_cut)
            && model.own_sizes[side].iter().filter(|&&own| own == size).count() == model.goals[side].len()
    };
    !guide.sorts_apart && (0..2).all(only_ends_with_it)
}

/// A copy in the memory of a state that is no longer needed.
fn copied_over(spent: &mut State, original: Option<&State>) -> State {
    let mut state = std::mem::take(spent);
    original.iter().for_each(|own| state.tables.clone_from(&own.tables));
    state
}

impl<'a> Generator<'a> {
    /// `effort` is 1 at the default budget.
    pub fn new(guide: &'a Guide<'a>, seed: u64, effort: f64) -> Self {
        let wanted =
            guide.model.sizes.iter().copied().filter(|&size| {
                (Tuning::SMALL_SIZE..=SIZE_LIMIT).contains(&size) && !is_idle_cut(guide, size)
            });
        let is_nested = guide.model.has(Clause::GroupBy) && wanted.clone().count() > 1;
        let effort = if is_nested { Tuning::NESTED_EFFORT * effort } else { effort };
        let tries = |size: usize| {
            ((Tuning::ROWS_FOR_A_SIZE / size).clamp(Tuning::LEAST_SIZE_TRIES, Tuning::MOST_SIZE_TRIES) as f64
                * effort)
                .ceil() as usize
        };
        let rounds = (0..tries(Tuning::SMALL_SIZE))
            .flat_map(|round| wanted.clone().filter(move |&size| round < tries(size)));
        let contest_share = if guide.model.has(Clause::Limit) || guide.sorts_apart {
            Tuning::CONTEST_SHARE_UNDER_LIMIT
        } else {
            Tuning::CONTEST_SHARE
        };
        let (random, sizes) = (Random::seed_from_u64(seed), rounds.collect());

        let is_cut =
            (0..2).flat_map(|side| guide.model.parting_parts(side)).any(|part| part.clause == Clause::Limit);
        let cuts =
            (0..if is_cut { Tuning::TRIES_PAST_CUT } else { 0 }).flat_map(|_| wanted.clone()).collect();
        let crowds = wanted.filter(|&size| guide.sorts_apart && size <= Tuning::LARGEST_CROWD).collect();
        let (corpus, lively, large, queue, fruitful, parent, layout, split, splits_made) = Default::default();
        Self {
            guide,
            random,
            corpus,
            lively,
            large,
            queue,
            crowds,
            sizes,
            cuts,
            fruitful,
            tied: None,
            is_nested,
            contest_share,
            parent,
            spent: State::default(),
            layout,
            split,
            splits_made,
            large_homings: 0,
            made: 0,
        }
    }

    /// A search for a better witness than one with this many rows seldom needs more.
    pub fn forget_sizes_above(&mut self, rows: usize) {
        self.sizes.retain(|&size| size <= rows.max(Tuning::LARGEST_CROWD));
        self.cuts.retain(|&size| size <= rows.max(Tuning::LARGEST_CROWD));
    }

    pub fn has_sizes_left(&self) -> bool {
        !self.sizes.is_empty() || self.has_cuts_left()
    }

    fn has_cuts_left(&self) -> bool {
        !self.cuts.is_empty() && self.fruitful.is_some()
    }

    pub fn note_rows(&mut self, state: &State) {
        if !self.cuts.is_empty() && state.row_count() <= Tuning::CORPUS_ROWS {
            super::keep_smaller(&mut self.fruitful, state);
        }
        if state.row_count() > Tuning::CORPUS_ROWS && self.splits_made < Tuning::MOST_SPLITS {
            self.split = self.split(state);
            self.splits_made += usize::from(self.split.is_some());
        }
    }

    pub fn note_tie(&mut self, state: &State) {
        if self.guide.model.has(Clause::GroupBy) && state.row_count() <= Tuning::CORPUS_ROWS {
            super::keep_smaller(&mut self.tied, state);
        }
    }

    pub fn keep(&mut self, state: &State, is_live: bool) {
        if state.row_count() > Tuning::CORPUS_ROWS {
            if is_live {
                self.large.truncate(Tuning::LARGE_STATES - 1);
                self.large.push_front(state.clone());
            }
            return;
        }
        let kept = if is_live { &mut self.lively } else { &mut self.corpus };
        if kept.len() == Tuning::CORPUS_STATES {
            kept.swap_remove(self.random.random_range(0..Tuning::CORPUS_STATES));
        }
        kept.push(state.clone());
    }

    /// Those that gave rows come first.
    pub fn kept_states(&self) -> impl Iterator<Item = &State> {
        self.lively.iter().chain(&self.corpus).chain(&self.large)
    }

    /// Any kept state. Those that gave rows get their share, however few they are.
    fn draw(&mut self) -> Option<(bool, usize)> {
        let (lively, all) = (self.lively.len(), self.lively.len() + self.corpus.len());
        let among = if lively > 0 && self.random.random_bool(Tuning::LIVELY_DRAW) { lively } else { all };
        let at = (0..among).choose(&mut self.random)?;
        Some(if at < lively { (true, at) } else { (false, at - lively) })
    }

    fn two_kept(&mut self) -> impl Iterator<Item = &State> {
        let drawn = [self.draw(), self.draw()];
        drawn
            .into_iter()
            .flatten()
            .map(|(is_live, at)| if is_live { &self.lively[at] } else { &self.corpus[at] })
    }

    /// States around the boundary of a comparison of aggregates come next, if one can be solved for.
    pub fn home_in(&mut self, homing: &Homing<'_>, coverage: &mut Coverage, oracle: &mut Oracle<'_>) {
        let Some(atom) = homing.choose_atom(coverage, &mut self.random) else { return };
        let mark = self.guide.model.atoms[atom].mark;
        let nearest = coverage
            .approaches
            .iter()
            .find(|own| Some(own.mark) == mark && own.state.row_count() <= Tuning::CORPUS_ROWS);
        let base = match nearest.filter(|_| self.random.random_bool(Tuning::HOMING_FROM_NEAREST)) {
            Some(nearest) => nearest.state.clone(),
            None => self.kept(),
        };
        let found = homing.around_boundary(
            atom,
            base,
            &mut |state| coverage.gap_on(self.guide, oracle, atom, state),
            &mut self.random,
        );
        let is_large = found.iter().flatten().any(|state| state.row_count() > Tuning::CLOSER_ROWS);
        self.large_homings += usize::from(is_large);
        self.queue.extend(
            found.into_iter().flatten().filter(|_| !is_large || self.large_homings <= Tuning::LARGE_HOMINGS),
        );
    }

    pub fn next(&mut self, approaches: &[Approach]) -> State {
        self.made += 1;
        let is_late = self.made > Tuning::FIRST_LARGE_STATE;
        // It falls between two turns of the sizes.
        let is_cut_due = self.made % Tuning::CUT_INTERVAL == Tuning::SIZE_INTERVAL / 2;
        let is_size_due = self.made.is_multiple_of(Tuning::SIZE_INTERVAL);
        let mut state = match self.random.random_range(0..100) {
            _ if self.made == 1 => self.guide.scope.empty_state(),
            _ if let Some(split) = self.split.take() => split,
            _ if let Some(queued) = self.queue.pop() => queued,
            _ if self.made <= Tuning::OPENING && self.made > Tuning::UNAIMED_OPENING => {
                self.aimed(self.made % 2)
            }
            _ if self.made <= Tuning::OPENING => self.one_path(self.made % 2, false),
            _ if is_late && is_cut_due && self.has_cuts_left() => self.past_cut(),
            _ if is_late && is_size_due && !self.sizes.is_empty() => self.sized(),
            _ if self.tied.is_some() && self.random.random_bool(Tuning::UNTYING) => self.untied(),
            roll if roll < Tuning::AIMED_SHARE && self.guide.parting.is_known() => self.aimed(roll % 2),
            roll if roll < Tuning::PATHS_SHARE => self.several_paths(),
            roll if roll < Tuning::PATHS_SHARE + Tuning::CLOSER_SHARE && !approaches.is_empty() => {
                self.closer(approaches)
            }
            roll if roll >= 100 - self.contest_share => self.contest(),
            _ => self.mutated(),
        };
        Repairer::new(self.guide).repair(&mut state, &mut self.random);
        state
    }

    fn first_path(&mut self, side: usize, deviates: bool, is_aimed: bool) -> (State, Placement) {
        let mut state = self.guide.scope.empty_state();
        let reuse = one_of(Tuning::FIRST_PATH_REUSES, &mut self.random);
        let manner = Manner { side, reuse, overwrites: true, deviates, is_aimed };
        let rows = Stamper::new(self.guide).stamp(&mut state, manner, &mut self.random);
        (state, rows)
    }

    fn one_path(&mut self, side: usize, deviates: bool) -> State {
        self.first_path(side, deviates, false).0
    }

    /// A path through where the queries part. An aggregate there often gets a second row, since most agree on one.
    fn aimed(&mut self, side: usize) -> State {
        let (guide, (mut state, rows)) =
            (self.guide, self.first_path(side, false, self.guide.parting.is_known()));
        let inputs = || guide.parting.inputs.iter().flatten();
        let fed = rows.iter().filter(|(instance, _)| inputs().any(|slot| slot.instance == *instance));
        let Some(&(instance, row)) = fed.choose(&mut self.random) else { return state };
        let table = guide.model.instances[instance];
        if row < state.tables[table].len() && self.random.random_bool(Tuning::SECOND_INPUT) {
            let columns = inputs().filter(|slot| slot.instance == instance).map(|slot| slot.column);
            Grower::new(guide).add_partners(&mut state, (table, row), columns, &mut self.random);
        }
        state
    }

    fn several_paths(&mut self) -> State {
        let Manner { side, deviates, is_aimed, .. } = random_manner(self.guide, &mut self.random);
        let (mut state, _) = self.first_path(side, deviates, is_aimed);
        for _ in 0..self.random.random_range(0..Tuning::MOST_PATHS) {
            if state.row_count() > Tuning::CORPUS_ROWS {
                break;
            }
            Stamper::new(self.guide).stamp(
                &mut state,
                random_manner(self.guide, &mut self.random),
                &mut self.random,
            );
        }
        state
    }

    /// The smaller of two kept states, since a change to it is likelier to touch what matters.
    fn kept(&mut self) -> State {
        let smaller = self.two_kept().min_by_key(|state| state.row_count()).cloned();
        smaller.unwrap_or_else(|| self.several_paths())
    }

    fn largest_kept(&mut self, most_rows: usize) -> State {
        let fitting = self.two_kept().filter(|state| state.row_count() <= most_rows);
        fitting.max_by_key(|state| state.row_count()).cloned().unwrap_or_else(|| self.one_path(0, false))
    }

    fn mutated(&mut self) -> State {
        if self.parent.is_none() || self.random.random_bool(Tuning::NEW_PARENT) {
            self.parent = Some(self.kept());
        }
        let mut state = copied_over(&mut self.spent, self.parent.as_ref());
        for _ in 0..one_of(Tuning::MUTATION_COUNTS, &mut self.random) {
            Mutator::new(self.guide).mutate(&mut state, &mut self.random);
        }
        state
    }

    /// A few rows that all come out, in groups of uneven size. Each layout is dealt several times.
    fn contest(&mut self) -> State {
        if self.layout.is_none() || self.random.random_bool(Tuning::NEW_LAYOUT) {
            let side = self.random.random_range(0..2);
            let mut state = self.one_path(side, false);
            // With more rivals than a cut lets through, the order decides which come out.
            let crowd = self
                .crowds
                .choose(&mut self.random)
                .copied()
                .filter(|_| self.random.random_bool(Tuning::CROWDED_CONTEST));
            let copies = crowd.unwrap_or(1) + self.random.random_range(0..2);
            Grower::new(self.guide).multiply(&mut state, copies, Growth::Rivals, &mut self.random);
            Dealer::new(self.guide).unbalance(&mut state, &mut self.random);
            Repairer::new(self.guide).repair(&mut state, &mut self.random);
            self.layout = Some((state, crowd.is_some()));
        }
        let mut state = copied_over(&mut self.spent, self.layout.as_ref().map(|(layout, _)| layout));
        let is_crowd = matches!(self.layout, Some((_, true)));
        Dealer::new(self.guide).deal(&mut state, is_crowd, &mut self.random);
        if self.random.random_bool(Tuning::MUTATED_CONTEST) {
            Mutator::new(self.guide).mutate(&mut state, &mut self.random);
        }
        state
    }

    /// A difference that rests on a tie between groups may turn firm once they differ in size.
    fn untied(&mut self) -> State {
        let mut state = self.tied.clone().unwrap_or_default();
        for _ in 0..self.random.random_range(Tuning::UNTYING_ROWS) {
            Grower::new(self.guide).multiply(&mut state, 1, Growth::Partners, &mut self.random);
        }
        state
    }

    fn closer(&mut self, approaches: &[Approach]) -> State {
        let Approach { mark, gap, state } = &approaches[self.random.random_range(0..approaches.len())];
        let mut state = state.clone();
        let is_moved = state.row_count() <= Tuning::CLOSER_ROWS
            && Mutator::new(self.guide).close_in(&mut state, *mark, *gap, &mut self.random).is_some();
        if is_moved { state } else { self.mutated() }
    }

    /// Copies of a state that gave a row give a row each, however rare the values that it took.
    fn past_cut(&mut self) -> State {
        let (size, mut state) =
            (self.cuts.pop().unwrap_or_default(), self.fruitful.clone().unwrap_or_default());
        if size * state.row_count() <= Tuning::ROWS_PAST_CUT {
            Grower::new(self.guide).replicate(&mut state, size, &mut self.random);
        }
        state
    }

    /// A column that only one query names may split a large group, which then falls short of its size.
    fn split(&self, state: &State) -> Option<State> {
        let mut split = state.clone();
        for &id in self
            .guide
            .named_by_one
            .iter()
            .filter(|&&id| !self.guide.is_joined(id) && !self.guide.is_unique(id))
        {
            let (rows, domain) = (&mut split.tables[id.table], &self.guide.domains[id]);
            let other =
                domain.plain.iter().find(|own| rows.first().is_some_and(|first| first[id.column] != **own));
            let half = rows.len().div_ceil(2);
            other
                .into_iter()
                .for_each(|other| rows[half..].iter_mut().for_each(|row| row[id.column] = other.clone()));
        }
        (split != *state).then_some(split)
    }

    fn sized(&mut self) -> State {
        let size = self.sizes.pop_front().unwrap_or(Tuning::SMALL_SIZE);
        // With the row that is copied, these make one row fewer than the constant, as many, and more.
        let copies = size + one_of(Tuning::SIZE_OFFSETS, &mut self.random) - 2;
        if self.is_nested && self.random.random_bool(Tuning::MANY_GROUPS) {
            let mut state = self.largest_kept(SIZE_LIMIT / size);
            Grower::new(self.guide).replicate(&mut state, copies, &mut self.random);
            return state;
        }
        // Six starts are equally likely: each query's first path, aimed or not, several paths, and a state that was kept.
        let mut state = match self.random.random_range(0..6) {
            roll @ 0..4 => self.first_path(roll % 2, false, roll < 2 && self.guide.parting.is_known()).0,
            4 => self.several_paths(),
            _ => self.kept(),
        };
        Repairer::new(self.guide).repair(&mut state, &mut self.random);
        if !(self.random.random_bool(Tuning::CHAINED_SIZE)
            && Grower::new(self.guide).chain(&mut state, copies + 1, &mut self.random))
        {
            let growth =
                one_of([Growth::Free, Growth::Free, Growth::Rivals, Growth::Partners], &mut self.random);
            Grower::new(self.guide).multiply(&mut state, copies, growth, &mut self.random);
            if self.random.random_bool(if self.guide.sorts_apart {
                Tuning::DEALT_SORTED_SIZE
            } else {
                Tuning::DEALT_SIZE
            }) {
                Dealer::new(self.guide).deal(&mut state, self.guide.sorts_apart, &mut self.random);
            }
        }
        if self.random.random_bool(Tuning::MUTATED_SIZE) {
            Mutator::new(self.guide).mutate(&mut state, &mut self.random);
        }
        state
    }
}
