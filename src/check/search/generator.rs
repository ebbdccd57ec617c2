//! Decides which state to try next: a new one, a change to one that showed something, or a large one.

use std::collections::VecDeque;

use rand::prelude::*;

use super::Random;
use super::coverage::Approach;
use super::grow::Growth;
use super::guide::Guide;
use super::mutate::random_manner;
use super::stamp::Manner;
use crate::data::state::State;
use crate::sql::query::Clause;

/// The largest group, partition or chain that is built for a constant.
pub const SIZE_LIMIT: usize = 2000;
/// States with more rows than this are too slow to go on mutating.
const CORPUS_ROWS: usize = 48;
const CORPUS_STATES: usize = 256;
/// The first states are plain paths through one query, which expose most differences.
const OPENING: usize = 8;
/// Ordinary mutations reach this size by themselves.
const SMALL_SIZE: usize = 2;
const TRIES_PAST_CUT: usize = 5;

pub struct Generator<'a> {
    guide: &'a Guide<'a>,
    random: Random,
    corpus: Vec<State>,
    /// The sizes still to be built.
    sizes: VecDeque<usize>,
    /// Where the queries part at a LIMIT, the sizes that an output is still to pass.
    cuts: Vec<usize>,
    /// The smallest state that gave rows.
    fruitful: Option<State>,
    /// Whether a count of rows may have to be met by each of a number of groups.
    is_nested: bool,
    /// How many states in a hundred are contests.
    contest_share: usize,
    layout: Option<State>,
    made: usize,
}

impl<'a> Generator<'a> {
    /// `effort` is 1 at the default budget.
    pub fn new(guide: &'a Guide<'a>, seed: u64, effort: f64) -> Self {
        let wanted =
            guide.model.sizes.iter().copied().filter(|size| (SMALL_SIZE..=SIZE_LIMIT).contains(size));
        let is_nested = guide.model.has(Clause::GroupBy) && wanted.clone().count() > 1;
        let effort = if is_nested { 2.0 * effort } else { effort };
        let tries = |size: usize| ((1000 / size).clamp(20, 40) as f64 * effort).ceil() as usize;
        let rounds =
            (0..tries(SMALL_SIZE)).flat_map(|round| wanted.clone().filter(move |&size| round < tries(size)));
        let contest_share = if guide.model.has(Clause::Limit) { 45 } else { 12 };
        let (random, sizes) = (Random::seed_from_u64(seed), rounds.collect());

        let is_cut =
            (0..2).flat_map(|side| guide.model.parting_parts(side)).any(|part| part.clause == Clause::Limit);
        let cuts = (0..if is_cut { TRIES_PAST_CUT } else { 0 }).flat_map(|_| wanted.clone()).collect();
        let (corpus, fruitful, layout) = Default::default();
        Self { guide, random, corpus, sizes, cuts, fruitful, is_nested, contest_share, layout, made: 0 }
    }

    pub fn has_sizes_left(&self) -> bool {
        !self.sizes.is_empty() || self.has_cuts_left()
    }

    fn has_cuts_left(&self) -> bool {
        !self.cuts.is_empty() && self.fruitful.is_some()
    }

    pub fn note_rows(&mut self, state: &State) {
        if !self.cuts.is_empty() && state.row_count() <= CORPUS_ROWS {
            super::keep_smaller(&mut self.fruitful, state);
        }
    }

    pub fn keep(&mut self, state: &State) {
        if state.row_count() > CORPUS_ROWS {
            return;
        }
        if self.corpus.len() == CORPUS_STATES {
            self.corpus.swap_remove(self.random.random_range(0..CORPUS_STATES));
        }
        self.corpus.push(state.clone());
    }

    pub fn next(&mut self, approaches: &[Approach]) -> State {
        self.made += 1;
        let mut state = match self.random.random_range(0..100) {
            _ if self.made == 1 => self.guide.scope.empty_state(),
            _ if self.made <= OPENING => self.one_path(self.made % 2, false),
            _ if self.made > 4 * OPENING && self.made % 8 == 2 && self.has_cuts_left() => self.past_cut(),
            _ if self.made > 4 * OPENING && self.made.is_multiple_of(4) && !self.sizes.is_empty() => {
                self.sized()
            }
            0..18 => self.several_paths(),
            18..26 if !approaches.is_empty() => self.closer(approaches),
            roll if roll >= 100 - self.contest_share => self.contest(),
            _ => self.mutated(),
        };
        self.guide.repair(&mut state, &mut self.random);
        state
    }

    fn one_path(&mut self, side: usize, deviates: bool) -> State {
        let mut state = self.guide.scope.empty_state();
        let reuse = [0.0, 0.5][self.random.random_range(0..2)];
        self.guide.stamp(&mut state, Manner { side, reuse, overwrites: true, deviates }, &mut self.random);
        state
    }

    fn several_paths(&mut self) -> State {
        let Manner { side, deviates, .. } = random_manner(&mut self.random);
        let mut state = self.one_path(side, deviates);
        for _ in 0..self.random.random_range(0..4) {
            self.guide.stamp(&mut state, random_manner(&mut self.random), &mut self.random);
        }
        state
    }

    /// The smaller of two kept states, since a change to it is likelier to touch what matters.
    fn kept(&mut self) -> State {
        let drawn = [(); 2].map(|()| self.corpus.choose(&mut self.random));
        let smaller = drawn.into_iter().flatten().min_by_key(|state| state.row_count()).cloned();
        smaller.unwrap_or_else(|| self.several_paths())
    }

    fn largest_kept(&mut self, most_rows: usize) -> State {
        let drawn = [(); 2].map(|()| self.corpus.choose(&mut self.random));
        let fitting = drawn.into_iter().flatten().filter(|state| state.row_count() <= most_rows);
        fitting.max_by_key(|state| state.row_count()).cloned().unwrap_or_else(|| self.one_path(0, false))
    }

    fn mutated(&mut self) -> State {
        let mut state = self.kept();
        for _ in 0..[1, 1, 2, 2, 3, 5][self.random.random_range(0..6)] {
            self.guide.mutate(&mut state, &mut self.random);
        }
        state
    }

    /// A few rows that all come out, in groups of uneven size. Each layout is dealt several times.
    fn contest(&mut self) -> State {
        if self.layout.is_none() || self.random.random_bool(0.3) {
            let side = self.random.random_range(0..2);
            let mut state = self.one_path(side, false);
            self.guide.multiply(&mut state, self.random.random_range(1..3), Growth::Rivals, &mut self.random);
            self.guide.unbalance(&mut state, &mut self.random);
            self.guide.repair(&mut state, &mut self.random);
            self.layout = Some(state);
        }
        let mut state = self.layout.clone().unwrap_or_default();
        self.guide.deal(&mut state, &mut self.random);
        if self.random.random_bool(0.15) {
            self.guide.mutate(&mut state, &mut self.random);
        }
        state
    }

    fn closer(&mut self, approaches: &[Approach]) -> State {
        let Approach { mark, gap, state } = &approaches[self.random.random_range(0..approaches.len())];
        let mut state = state.clone();
        let is_moved = state.row_count() <= 4 * CORPUS_ROWS
            && self.guide.close_in(&mut state, *mark, *gap, &mut self.random).is_some();
        if is_moved { state } else { self.mutated() }
    }

    /// Copies of a state that gave a row give a row each, however rare the values that it took.
    fn past_cut(&mut self) -> State {
        let (size, mut state) =
            (self.cuts.pop().unwrap_or_default(), self.fruitful.clone().unwrap_or_default());
        if size * state.row_count() <= 3 * SIZE_LIMIT {
            self.guide.replicate(&mut state, size, &mut self.random);
        }
        state
    }

    fn sized(&mut self) -> State {
        let size = self.sizes.pop_front().unwrap_or(SMALL_SIZE);
        // With the row that is copied, these make one row fewer than the constant, as many, and more.
        let copies = size + [0, 1, 1, 1, 2, 2, 2, 3][self.random.random_range(0..8)] - 2;
        if self.is_nested && self.random.random_bool(0.4) {
            let mut state = self.largest_kept(SIZE_LIMIT / size);
            self.guide.replicate(&mut state, copies, &mut self.random);
            return state;
        }
        let mut state = match self.random.random_range(0..6) {
            roll @ 0..4 => self.one_path(roll % 2, false),
            4 => self.several_paths(),
            _ => self.kept(),
        };
        self.guide.repair(&mut state, &mut self.random);
        if !(self.random.random_bool(0.4) && self.guide.chain(&mut state, copies + 1, &mut self.random)) {
            let growth = [Growth::Free, Growth::Free, Growth::Rivals, Growth::Partners]
                [self.random.random_range(0..4)];
            self.guide.multiply(&mut state, copies, growth, &mut self.random);
            if self.random.random_bool(0.3) {
                self.guide.deal(&mut state, &mut self.random);
            }
        }
        if self.random.random_bool(0.3) {
            self.guide.mutate(&mut state, &mut self.random);
        }
        state
    }
}
