//! Rules across rows and columns, as assertions. Each is guessed from a sample, and kept if no row breaks it.

use std::collections::HashMap;

use itertools::{Itertools, iproduct};

use super::survey::Surveyed;
use crate::data::schema::names::{is_identifying, is_named_after, is_shared};
use crate::data::value::Value;
use crate::engine::{Category, Failure, Source};

/// A key of two columns is looked for among this many of a table's first, since each pair costs a query.
const KEY_PARTS: usize = 4;
/// A first look at so many of a column's values spares most queries for a foreign key.
const GLANCED_VALUES: usize = 20;
/// An ordering is no rule unless the ranges would let one row in so many break it.
const CROSSING_SHARE: usize = 10;

/// Text that no name marks as a key must be unique over this many times the least support.
const UNMARKED_KEY: usize = 5;
/// A parent that no name points to must hold this many different texts of the child.
const UNMARKED_REFERENCE: usize = 10;
/// Pairs are sought among this many of a table's columns.
const PAIRED_COLUMNS: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Key,
    Reference,
}

pub struct Rule {
    pub kind: &'static str,
    pub claim: String,
    pub sql: String,
    pub support: usize,
}

/// A table's position, and a column's.
type Place = (usize, usize);

pub struct Relations<'a> {
    source: &'a Source,
    tables: &'a [Surveyed],
    min_rows: usize,
    /// Declared or mined.
    keys: Vec<Place>,
    references: Vec<Place>,
    pub rules: Vec<Rule>,
    pub warnings: Vec<String>,
}

impl<'a> Relations<'a> {
    pub fn find(source: &'a Source, tables: &'a [Surveyed], min_rows: usize) -> Result<Self, Failure> {
        let (keys, references, rules, warnings) = Default::default();
        let mut found = Self { source, tables, min_rows, keys, references, rules, warnings };
        for (at, Surveyed { table, .. }) in tables.iter().enumerate() {
            found.keys.extend(table.keys.iter().filter(|key| key.len() == 1).map(|key| (at, key[0])));
            found
                .references
                .extend(table.foreign_keys.iter().flat_map(|key| &key.columns).map(|&column| (at, column)));
        }
        for step in [
            Self::single_keys,
            Self::references,
            Self::paired_key,
            Self::dependencies,
            Self::orderings,
            Self::date_ranges,
        ] {
            (0..tables.len()).try_for_each(|table| step(&mut found, table))?;
        }
        Ok(found)
    }

    pub fn role(&self, table: usize, column: usize) -> Role {
        match () {
            _ if self.references.contains(&(table, column)) => Role::Reference,
            _ if self.keys.contains(&(table, column)) || is_identifying(self.name((table, column))) => {
                Role::Key
            }
            _ => Role::Plain,
        }
    }

    fn name(&self, (table, column): Place) -> &'a str {
        &self.tables[table].table.columns[column].name
    }

    /// The table and the column, as SQL.
    fn written(&self, place: Place) -> [String; 2] {
        [
            self.tables[place.0].table.written.clone(),
            self.source.dialect().name(self.name(place)).into_owned(),
        ]
    }

    /// Keeps a rule if the source passes it.
    fn keep(
        &mut self,
        kind: &'static str,
        claim: String,
        sql: String,
        support: usize,
    ) -> Result<bool, Failure> {
        let holds = match self.source.query(&format!("{sql} LIMIT 1")) {
            Err(failure) if failure.category.is_limit() => {
                self.warnings.push(format!("whether {claim} is not known: {failure}"));
                false
            }
            // A server does not compare values of unlike types.
            Err(failure) if failure.category == Category::Invalid => false,
            breaches => breaches?.is_empty(),
        };
        self.rules.extend(holds.then_some(Rule { kind, claim, sql, support }));
        Ok(holds)
    }

    fn keep_key(&mut self, table: usize, columns: &[usize]) -> Result<bool, Failure> {
        let [name, _] = self.written((table, columns[0]));
        let names = columns.iter().map(|&column| self.written((table, column))[1].clone()).collect_vec();
        let (listed, filled) =
            (names.join(", "), names.iter().map(|name| format!("{name} IS NOT NULL")).join(" AND "));
        let sql = format!("SELECT {listed} FROM {name} WHERE {filled} GROUP BY {listed} HAVING count(*) > 1");
        let support =
            columns.iter().map(|&column| self.tables[table].columns[column].filled).min().unwrap_or(0);
        self.keep("key", format!("{name} ({listed}) is unique"), sql, support)
    }

    /// A few measurements are unique by chance, so a key must also be named or placed as one, or be long text.
    fn single_keys(&mut self, at: usize) -> Result<(), Failure> {
        let table = &self.tables[at];
        for column in table.supported(self.min_rows) {
            let survey = &table.columns[column];
            let is_marked =
                is_identifying(self.name((at, column))) || (column == 0 && table.table.keys.is_empty());
            let is_likely = (survey.is_integer() && is_marked)
                || (survey.is_text()
                    && !survey.is_dated()
                    && (is_marked || survey.filled >= UNMARKED_KEY * self.min_rows));
            if is_likely
                && !self.keys.contains(&(at, column))
                && table.sampled(column).all_unique()
                && self.keep_key(at, &[column])?
            {
                self.keys.push((at, column));
            }
        }
        Ok(())
    }

    /// The key of a table that has no other, such as one that links two others.
    fn paired_key(&mut self, at: usize) -> Result<(), Failure> {
        let table = &self.tables[at];
        if !table.table.keys.is_empty() || self.keys.iter().any(|key| key.0 == at) {
            return Ok(());
        }
        let is_part = |&column: &usize| {
            self.role(at, column) != Role::Plain && table.columns[column].filled == table.rows
        };
        for [a, b] in table
            .supported(self.min_rows)
            .filter(is_part)
            .take(KEY_PARTS)
            .collect_vec()
            .into_iter()
            .array_combinations()
        {
            if table.sample.iter().map(|row| (&row[a], &row[b])).all_unique() && self.keep_key(at, &[a, b])? {
                break;
            }
        }
        Ok(())
    }

    /// Small integers lie within any other column of ids, so they must also be named after their parent.
    fn is_likely_parent(&self, child: Place, parent: Place) -> bool {
        let ([own, theirs], [from, to]) = (
            [child, parent].map(|(table, _)| &self.tables[table]),
            [child, parent].map(|place| self.name(place)),
        );
        let [values, targets] = [child, parent].map(|(table, column)| &self.tables[table].columns[column]);
        let is_within = values.range.as_ref().zip(targets.range.as_ref()).is_some_and(
            |([least, most], [first, last])| least.sql_cmp(first).is_ge() && most.sql_cmp(last).is_le(),
        );
        let is_alike =
            (values.is_integer() && targets.is_integer()) || (values.is_text() && targets.is_text());
        if child == parent || !is_alike || !is_within || values.is_dated() {
            return false;
        }
        // Of two keys with one name, the parent is the one that is named after its own table.
        let is_key = self.keys.contains(&child);
        let is_named = (is_named_after(from, &theirs.table.name) && child.0 != parent.0)
            || (!is_key && is_shared(from, to));
        let is_evident =
            !is_key && values.is_text() && own.sampled(child.1).unique().count() >= UNMARKED_REFERENCE;
        (is_named || is_evident)
            && (theirs.rows > theirs.sample.len()
                || own
                    .sampled(child.1)
                    .take(GLANCED_VALUES)
                    .all(|value| theirs.sampled(parent.1).contains(value)))
    }

    fn references(&mut self, at: usize) -> Result<(), Failure> {
        // A parent too small for a rule of its own can still be pointed at.
        let small = self.tables.iter().enumerate().filter(|(_, table)| {
            !table.columns.is_empty() && table.rows < self.min_rows && table.sampled(0).all_unique()
        });
        let parents =
            self.keys.iter().copied().chain(small.map(|(table, _)| (table, 0))).unique().collect_vec();
        for (column, parent) in iproduct!(self.tables[at].supported(self.min_rows), parents) {
            let child = (at, column);
            if self.references.contains(&child) || !self.is_likely_parent(child, parent) {
                continue;
            }
            let ([table, from], [other, to]) = (self.written(child), self.written(parent));
            let sql = format!(
                "SELECT {from} FROM {table} WHERE {from} IS NOT NULL AND {from} NOT IN (SELECT {to} FROM {other} WHERE {to} IS NOT NULL)"
            );
            let claim = format!("{table}.{from} points at {other}.{to}");
            if self.keep("foreign key", claim, sql, self.tables[at].columns[column].filled)? {
                self.references.push(child);
            }
        }
        Ok(())
    }

    /// Each two columns that are no keys, with the sample's rows that have both.
    fn pairs(&self, at: usize) -> impl Iterator<Item = ([usize; 2], Vec<[&'a Value; 2]>)> + use<'a> {
        let table = &self.tables[at];
        let is_plain =
            |&column: &usize| !self.keys.contains(&(at, column)) && !table.columns[column].is_unwieldy;
        let columns = table.supported(self.min_rows).filter(is_plain).take(PAIRED_COLUMNS).collect_vec();
        iproduct!(columns.clone(), columns).filter(|(a, b)| a != b).map(move |(a, b)| {
            let rows = table.sample.iter().map(|row| [&row[a], &row[b]]);
            ([a, b], rows.filter(|pair| !pair[0].is_null() && !pair[1].is_null()).collect())
        })
    }

    /// Only a row that repeats the first column tests it, and only if the second could well have been another.
    fn dependencies(&mut self, at: usize) -> Result<(), Failure> {
        for ([a, b], rows) in self.pairs(at) {
            let mut decided = HashMap::new();
            let is_measured = self.tables[at].columns[a].reals > 0;
            if is_measured || !rows.iter().all(|[from, to]| decided.entry(from).or_insert(to) == &to) {
                continue;
            }
            let commonest = rows.iter().map(|[_, to]| to).counts().into_values().max().unwrap_or(0);
            // A repeat tests the rule only as far as it could have had another value, which for two even values is half.
            let tests = (rows.len() - decided.len()) * (rows.len() - commonest) / rows.len().max(1);
            if 2 * tests >= self.min_rows && rows.len() - decided.len() >= self.min_rows {
                let ([table, from], [_, to]) = (self.written((at, a)), self.written((at, b)));
                let sql = format!(
                    "SELECT {from} FROM {table} WHERE {from} IS NOT NULL GROUP BY {from} HAVING count(DISTINCT {to}) > 1"
                );
                let support = self.tables[at].columns[a].filled;
                self.keep("dependency", format!("in {table}, {from} decides {to}"), sql, support)?;
            }
        }
        Ok(())
    }

    /// Two columns whose ranges lie apart are in order already.
    fn orderings(&mut self, at: usize) -> Result<(), Failure> {
        for (pair, rows) in self.pairs(at) {
            let [low, high] = pair.map(|column| &self.tables[at].columns[column]);
            let is_measure = pair.iter().all(|&column| self.role(at, column) == Role::Plain);
            let is_alike =
                (low.is_dated() && high.is_dated()) || (low.is_numeric() && high.is_numeric() && is_measure);
            let could_cross = || {
                let crossing = rows.iter().zip(rows.iter().cycle().skip(rows.len() / 2));
                crossing.filter(|([low, _], [_, high])| low.sql_cmp(high).is_gt()).count()
            };
            if is_alike
                && rows.iter().all(|[low, high]| low.sql_cmp(high).is_le())
                && rows.len() >= self.min_rows
                && CROSSING_SHARE * could_cross() >= rows.len()
            {
                let ([table, low], [_, high]) = (self.written((at, pair[0])), self.written((at, pair[1])));
                let support = self.source.count(&format!("SELECT 1 FROM {table} WHERE {low} <= {high}"))?;
                let sql = format!("SELECT {low}, {high} FROM {table} WHERE {low} > {high}");
                self.keep("ordering", format!("in {table}, {low} is at most {high}"), sql, support)?;
            }
        }
        Ok(())
    }

    fn date_ranges(&mut self, at: usize) -> Result<(), Failure> {
        let table = &self.tables[at];
        for column in table.supported(self.min_rows) {
            let survey = &table.columns[column];
            if let Some([first, last]) =
                survey.range.as_ref().filter(|_| survey.is_dated() && self.role(at, column) == Role::Plain)
            {
                let [name, column] = self.written((at, column));
                let sql =
                    format!("SELECT {column} FROM {name} WHERE {column} NOT BETWEEN {first} AND {last}");
                self.keep(
                    "range",
                    format!("{name}.{column} lies from {first} to {last}"),
                    sql,
                    survey.filled,
                )?;
            }
        }
        Ok(())
    }
}
