//! Deals new values to what the queries select, group and sort by, so that rows compete for first place.

use rand::prelude::*;

use super::Random;
use super::grow::Growth;
use super::guide::Guide;
use crate::data::line;
use crate::data::state::{ColumnId, State};
use crate::data::value::Value;

impl Guide<'_> {
    /// Every row goes on passing the filters that it passed.
    pub(super) fn deal(&self, state: &mut State, random: &mut Random) {
        for &id in &self.shown {
            let rows = state.tables[id.table].len();
            if rows < 2 || random.random_bool(0.1) {
                continue;
            }
            let is_quantity = self.domains[id].meant.is_numeric() || self.domains[id].meant.is_dated();
            let size = [2, 3, if is_quantity { rows } else { 2 }, if is_quantity { 4 } else { 2 }]
                [random.random_range(0..4)];
            let mut palette = self.palette(id, &state.tables[id.table][0][id.column], size.min(64));
            if self.domains[id].nullable && random.random_bool(0.12) {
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
        let domain = &self.domains[id];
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
            .filter(|value| self.is_filtered_alike(id, like, value));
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
        for _ in 0..random.random_range(0..3) {
            self.multiply(state, 1, Growth::Partners, random);
        }
    }
}
