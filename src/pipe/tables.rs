//! The columns of what a FROM clause can name.

use rustc_hash::FxHashMap;

use super::portability::Type;
use crate::data::schema::Storage;
use crate::engine::Source;
use crate::sql::tokens::{JSON_WALKERS, quote};

const JSON_COLUMNS: [&str; 8] = ["key", "value", "type", "atom", "id", "parent", "fullkey", "path"];

pub type Columns = Vec<(String, Type)>;

pub fn same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}

/// `base`, or the first of `base_2`, `base_3` and so on that is not taken.
pub fn fresh_name(base: &str, is_taken: impl Fn(&str) -> bool) -> String {
    if !is_taken(base) {
        return base.to_owned();
    }
    (2..).map(|number| format!("{base}_{number}")).find(|name| !is_taken(name)).unwrap_or_default()
}

/// Hands out names as [`fresh_name`] does, each different from all before it.
#[derive(Default)]
pub struct UniqueNames {
    /// Each name so far in lower case, with the last number that was put after it.
    taken: FxHashMap<String, usize>,
}

impl UniqueNames {
    pub fn fresh(&mut self, base: &str) -> String {
        self.fresh_beside(base, |_| false)
    }

    /// The same, and different from some names that it has not handed out.
    pub fn fresh_beside(&mut self, base: &str, is_other: impl Fn(&str) -> bool) -> String {
        let (key, mut name) = (base.to_ascii_lowercase(), base.to_owned());
        while self.taken.contains_key(&name.to_ascii_lowercase()) || is_other(&name) {
            let number = self.taken.entry(key.clone()).or_insert(1);
            *number += 1;
            name = format!("{base}_{number}");
        }
        self.taken.insert(name.to_ascii_lowercase(), 1);
        name
    }
}

pub fn exists(source: &Source, name: &str) -> bool {
    source.table(name).is_some() || source.view(name).is_some()
}

/// What `*` gives for a table or a view.
pub fn columns_of(source: &Source, name: &str) -> Result<Columns, String> {
    match source.table(name).transpose()? {
        Some(table) if table.storage == Storage::Ordinary => {
            Ok(table.columns.iter().map(|column| (column.name.clone(), Type::of(column.kind))).collect())
        }
        _ => {
            let star =
                source.vet(&format!("SELECT * FROM {}", quote(name))).map_err(|failure| failure.message)?;
            Ok(star.columns.into_iter().map(|name| (name, Type::Unknown)).collect())
        }
    }
}

pub fn columns_of_function(name: &str) -> Option<Columns> {
    let is_known = JSON_WALKERS.iter().any(|known| same_name(known, name));
    is_known.then(|| JSON_COLUMNS.map(|column| (column.to_owned(), Type::Unknown)).to_vec())
}
