//! Deals new values to what the queries select, group and sort by, so that rows compete for first place.

use rand::prelude::*;

use super::Random;
use super::grow::Grower;
use super::grow::Growth;
use super::guide::Guide;
use super::tuning::{Tuning, one_of};
use crate::data::line;
use crate::data::state::{ColumnId, State};
use crate::data::value::Value;

/// Deals values to a layout of rows.
pub struct Dealer<'a> {
    guide: &'a Guide<'a>,
}

impl<'a> Dealer<'a> {
    pub fn new(guide: &'a Guide<'a>) -> Self {
        Self { guide }
    }

    /// Every row goes on passing the filters that it passed.
    pub(super) fn deal(&self, state: &mut State, random: &mut Random) {
        for &id in &self.guide.shown_keys {
            if random.random_bool(Tuning::MISSING_KEYS) {
                let rows = (0..state.tables[id.table].len()).sample(random, 2);
                rows.into_iter().for_each(|row| state[id.in_row(row)] = Value::Null);
            }
        }
        let null_chance =
            if self.guide.sorts_apart { Tuning::NULL_IN_SORTED_PALETTE } else { Tuning::NULL_IN_PALETTE };
        for &id in &self.guide.shown {
            let rows = state.tables[id.table].len();
            if rows < 2 || random.random_bool(Tuning::UNDEALT_COLUMN) {
                continue;
            }
            let is_quantity =
                self.guide.domains[id].meant.is_numeric() || self.guide.domains[id].meant.is_dated();
            let size = match is_quantity {
                true => {
                    one_of(Tuning::QUANTITY_PALETTES, random).unwrap_or(rows.min(Tuning::LARGEST_PALETTE))
                }
                false => one_of(Tuning::LABEL_PALETTES, random),
            };
            let mut palette = self.palette(id, &state.tables[id.table][0][id.column], size);
            if self.guide.domains[id].nullable && random.random_bool(null_chance) {
                palette.push(Value::Null);
            }
            // Each value is dealt once before any is dealt twice, so that there is something to rank.
            let mut hands: Vec<usize> = (0..rows)
                .map(|row| if row < palette.len() { row } else { random.random_range(0..palette.len()) })
                .collect();
            hands.shuffle(random);
            for (row, hand) in hands.into_iter().enumerate() {
                state[id.in_row(row)] = palette[hand].clone();
            }
        }
    }

    /// Up to `size` values that the filters treat like `like`.
    fn palette(&self, id: ColumnId, like: &Value, size: usize) -> Vec<Value> {
        let domain = &self.guide.domains[id];
        // Starting from 2 lets two small values add up to more than a large one.
        let plain =
            (0..size).map(|nth| Some(domain.nth(nth + usize::from(size < 4 && domain.plain.len() > 2))));
        let near = (0..=size as i64)
            .flat_map(|nth| [nth, -nth - 1])
            .map(|nth| domain.admit(&line::successor(like, nth)?));
        let alike = plain
            .chain([Some(like.clone())])
            .chain(near)
            .flatten()
            .filter(|value| self.guide.is_filtered_alike(id, like, value));
        let mut palette = Vec::new();
        for value in alike {
            if !palette.contains(&value) {
                palette.push(value);
            }
            if palette.len() == size {
                break;
            }
        }
        palette.extend(palette.is_empty().then(|| like.clone()));
        palette
    }

    /// Gives a few rows one more partner each, so that groups differ in size.
    pub(super) fn unbalance(&self, state: &mut State, random: &mut Random) {
        for _ in 0..one_of(Tuning::UNBALANCINGS, random) {
            Grower::new(self.guide).multiply(state, 1, Growth::Partners, random);
        }
    }
}
