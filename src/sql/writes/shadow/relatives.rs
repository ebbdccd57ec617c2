//! Tests for the rows that a write meets without naming them: those with its keys, their parents and their children.

use itertools::Itertools;

use super::{Caster, Guidance, KIN, NO_COLLISION, Setting};
use crate::data::schema::{ForeignKey, Table};
use crate::sql::tokens;
use crate::sql::writes::Write;

/// Each table that points at a target makes every state larger.
const MOST_CHILDREN: usize = 8;

impl Caster<'_> {
    /// That a row of the table has one of the new row's keys.
    pub(super) fn collision(&self, table: &Table, alias: &str, inserted: &[Setting]) -> String {
        let same = |&column: &usize| {
            let value = &inserted.iter().find(|own| own.column == column)?.value;
            Some(format!("{} = {value}", self.cell(alias, &table.columns[column])))
        };
        // The key of a partial index, or of one on expressions, is near enough to the columns that it names.
        let indexed = table.indexes.iter().filter(|own| own.unique).map(|own| {
            let tokens = self.dialect.tokenize(&own.sql);
            self.dialect.columns_in(table, tokens::span(&own.sql, &tokens::listed(&tokens).concat()))
        });
        let keys = table.keys.iter().cloned().chain(indexed).filter(|key| !key.is_empty()).unique();
        let mut tests =
            keys.filter_map(|key| Some(key.iter().map(same).collect::<Option<Vec<_>>>()?.join(" AND ")));
        Some(tests.join(" OR "))
            .filter(|own| !own.is_empty() && self.guidance >= Guidance::Keys)
            .unwrap_or(NO_COLLISION.to_owned())
    }

    pub(super) fn has_parent(
        &self,
        table: &Table,
        key: &ForeignKey,
        settings: &[&Setting],
    ) -> Option<String> {
        let parent = self.catalog.table(&key.parent)?.ok().filter(|own| own.takes_rows())?;
        let values = key.columns.iter().map(|&at| Some(&settings.iter().find(|own| own.column == at)?.value));
        let (values, targets) = (values.collect::<Option<Vec<_>>>()?, key.targets_in(&parent)?);
        let same = targets
            .iter()
            .zip(&values)
            .map(|(&at, value)| format!("{} = {value}", self.cell(KIN, &parent.columns[at])));
        let exists =
            format!("EXISTS (SELECT 1 FROM {} {KIN} WHERE {})", parent.written, same.format(" AND "));
        let unset = key.columns.iter().zip(&values).filter(|(at, _)| table.columns[**at].nullable);
        let ways = [exists].into_iter().chain(unset.map(|(_, value)| format!("{value} IS NULL")));
        Some(format!("({})", ways.format(" OR ")))
    }

    /// For each key that may lose its parent to the write, whether a row has it.
    pub(super) fn children(
        &self,
        table: &Table,
        alias: &str,
        write: &Write<'_>,
        set: &[&Setting],
    ) -> Vec<String> {
        let removes = write.deletes
            || [self.sql, &table.sql].iter().any(|sql| self.dialect.mentions(sql, &["REPLACE"]));
        let tables = self.catalog.table_names().into_iter().filter_map(|name| self.catalog.table(name)?.ok());
        let mut tests = Vec::new();
        for child in tables.filter(|own| own.takes_rows() && own.missing_trigger.is_none()) {
            for key in child.foreign_keys.iter().filter(|key| key.parent.eq_ignore_ascii_case(&table.name)) {
                if let Some(targets) = key.targets_in(table)
                    && (removes || set.iter().any(|own| targets.contains(&own.column)))
                {
                    let same = key.columns.iter().zip(targets).map(|(&from, to)| {
                        format!(
                            "{} = {}",
                            self.cell(KIN, &child.columns[from]),
                            self.cell(alias, &table.columns[to])
                        )
                    });
                    tests.push(format!(
                        "EXISTS (SELECT 1 FROM {} {KIN} WHERE {})",
                        child.written,
                        same.format(" AND ")
                    ));
                }
            }
        }
        tests.truncate(MOST_CHILDREN);
        tests
    }
}
