//! Texts that a collation holds equal. Whatever merges them may keep either spelling.

use itertools::Itertools;

use crate::data::schema::{Scope, Shape};
use crate::data::state::{Output, State};
use crate::data::value::Value;
use crate::sql::dialect::Dialect;

/// What keeps one of several equal values.
const MERGING: [&str; 7] = ["DISTINCT", "UNION", "INTERSECT", "EXCEPT", "GROUP", "min", "max"];
const MOST_RESPELLINGS: usize = 64;

/// Groups of values that may be equal and print differently.
pub struct Twins(Vec<Vec<Value>>);

pub fn merges(dialect: Dialect, scope: &Scope, sql: &str) -> bool {
    dialect.any_mentions(scope, &[sql], &MERGING)
}

pub fn folded(text: &str) -> String {
    text.trim_end_matches(' ').to_lowercase()
}

impl Twins {
    pub fn of(dialect: Dialect, scope: &Scope, sql: &str, state: &State) -> Self {
        let names_a_collation = dialect.any_mentions(scope, &[sql], &["COLLATE"]);
        let is_loose = |id: &_| {
            let column = scope.column(*id);
            let ignores_spelling =
                column.collation.is_some() || column.shape().is_some_and(Shape::ignores_case);
            scope.tables[id.table].read[id.column] && (names_a_collation || ignores_spelling)
        };
        let texts = scope.column_ids().filter(is_loose).flat_map(|id| state.values(id)).unique();
        let groups =
            texts.filter_map(|value| Some((folded(value.as_str()?), value.clone()))).into_group_map();
        Self(
            groups
                .into_iter()
                .sorted_by(|a, b| a.0.cmp(&b.0))
                .map(|(_, group)| group)
                .filter(|group| group.len() > 1)
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The output with each choice of one spelling for each group. `None` if those are too many.
    pub fn respelled(&self, output: &Output) -> Option<Vec<Output>> {
        let shown = self
            .0
            .iter()
            .filter(|group| output.values.iter().any(|value| group.contains(value)))
            .collect_vec();
        shown.iter().try_fold(1, |ways: usize, group| {
            Some(ways * group.len()).filter(|&ways| ways <= MOST_RESPELLINGS)
        })?;
        // Where two spellings of a group both come out, nothing has merged them.
        let is_merged = |group: &[Value], column: usize| {
            output.rows().map(|row| &row[column]).filter(|value| group.contains(value)).all_equal()
        };
        let with = |spellings: Vec<&Value>| {
            let mut copy = output.clone();
            for (group, spelling) in shown.iter().zip(spellings) {
                for column in (0..output.width).filter(|&column| is_merged(group, column)) {
                    let cells = copy.values.iter_mut().skip(column).step_by(output.width);
                    cells.filter(|value| group.contains(value)).for_each(|value| *value = spelling.clone());
                }
            }
            copy
        };
        Some(shown.iter().map(|group| group.iter()).multi_cartesian_product().map(with).collect())
    }
}
