//! A table as the search sees it: one with partitions is one table, and a domain's rules are its CHECKs.

use std::sync::Arc;

use itertools::Itertools;

use super::listing::{Attribute, Id, Listing, Numbering, Relation};
use crate::data::schema::{Column, Definition, ForeignKey, Index, Shape, Storage, Table, Typed};
use crate::data::value::Value;
use crate::engine::postgres::server::text;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, TokenKind};

impl Attribute {
    /// The sequence that numbers it, as SQL.
    pub fn counter(&self, table: &Relation) -> Option<String> {
        if !self.identity.is_empty() {
            return Some(format!("pg_get_serial_sequence({}, {})", text(&table.written), text(&self.name)));
        }
        self.default_sequence().map(str::to_owned)
    }

    /// As a string of SQL.
    fn default_sequence(&self) -> Option<&str> {
        let name = self.expression.as_ref()?.strip_prefix("nextval(")?.strip_suffix("::regclass)")?;
        ["smallint", "integer", "bigint"].contains(&self.declared.as_str()).then_some(name)
    }
}

impl Listing {
    pub fn numbering_of(&self, column: &Attribute) -> Option<&Numbering> {
        self.numberings.iter().find(|own| {
            own.owner.zip(own.column) == Some((column.owner, column.number))
                || column.default_sequence() == Some(&text(&own.written))
        })
    }

    pub fn table(&self, relation: &Relation) -> Table {
        let (attributes, family) = (self.columns_of(relation.id), self.family(relation));
        // A partition may number its columns in its own way.
        let positions = |owner: Id, numbers: &[i32]| -> Vec<usize> {
            let names = numbers.iter().filter_map(|&number| self.column_name(owner, number));
            names.filter_map(|name| attributes.iter().position(|own| own.name == name)).collect()
        };
        let mut table = Table {
            name: self.name_of(relation),
            written: relation.written.clone(),
            sql: self.create_table(relation),
            storage: match () {
                _ if relation.kind == 'f' => Storage::Closed("its rows are on another server".to_owned()),
                _ if relation.has_insert_rule => Storage::Closed("it has a rule on INSERT".to_owned()),
                _ => Storage::Ordinary,
            },
            columns: attributes.iter().map(|attribute| self.column(attribute)).collect(),
            checks: attributes
                .iter()
                .flat_map(|own| self.domain_checks(own))
                .chain(self.partition_check(relation))
                .collect(),
            numbers_itself: attributes.iter().any(|own| own.identity == "a"),
            has_heirs: relation.kind == 'r' && !self.descendants(relation.id).is_empty(),
            ..Table::default()
        };
        table.on_write.refusal =
            relation.has_rule.then(|| "it has a rule, which no fixture holds".to_owned());
        let counts = |sql: &String| Dialect::Postgres.mentions(sql, &["nextval"]);
        table.on_write.counters = attributes
            .iter()
            .positions(|own| !own.identity.is_empty() || own.expression.as_ref().is_some_and(counts))
            .collect();
        let is_in_family = |owner: Id| family.iter().any(|own| own.id == owner);
        for constraint in self
            .constraints
            .iter()
            .filter(|own| own.owner == relation.id || (own.is_own && is_in_family(own.owner)))
        {
            let columns = positions(constraint.owner, &constraint.columns);
            match (constraint.kind, self.relation(constraint.parent).filter(|_| constraint.is_own)) {
                ('f', Some(parent)) => table.foreign_keys.push(ForeignKey {
                    columns,
                    parent: self.name_of(self.relation(parent.root).unwrap_or(parent)),
                    targets: constraint
                        .targets
                        .iter()
                        .filter_map(|&own| self.column_name(parent.id, own))
                        .map(str::to_owned)
                        .collect(),
                }),
                ('p' | 'u', _)
                    if constraint.owner == relation.id && !constraint.sql.contains("NULLS NOT DISTINCT") =>
                {
                    if constraint.kind == 'p' {
                        table.primary_key.clone_from(&columns);
                    }
                    table.keys.push(columns);
                }
                ('p' | 'u' | 'x', _) => {
                    // Rows that are alike in all the columns of an exclusion are the first to break it.
                    let excludes_twins =
                        !constraint.sql.contains("<>") && !constraint.sql.contains(") WHERE (");
                    let key = match constraint.kind {
                        'x' => Some(Dialect::Postgres.columns_in(&table, &constraint.sql))
                            .filter(|_| excludes_twins),
                        _ => Some(columns),
                    };
                    table.keys.extend(key.filter(|key| constraint.owner == relation.id && !key.is_empty()));
                    table.indexes.push(Index { sql: constraint.sql.clone(), unique: true });
                }
                ('c', _) if constraint.owner == relation.id => {
                    table.checks.extend(constraint.expression.clone())
                }
                _ => {}
            }
        }
        for index in self.indexes.iter().filter(|own| is_in_family(own.owner)) {
            table.keys.extend(
                index
                    .columns
                    .iter()
                    .filter(|_| index.owner == relation.id)
                    .map(|own| positions(index.owner, own)),
            );
            table.indexes.push(Index { sql: index.sql.clone(), unique: true });
        }
        for trigger in self.triggers.iter().filter(|own| is_in_family(own.owner)) {
            // The tables that it may touch are found by their names in this text.
            let sql = format!("{};\n{}", trigger.sql, self.bodies_reached(trigger.function).join(";\n"));
            let triggers =
                if trigger.is_on_insert { &mut table.triggers } else { &mut table.on_write.triggers };
            triggers.push(Definition { name: trigger.name.clone(), sql });
        }
        table
    }

    /// The body of a function, and those of the functions that it may call.
    fn bodies_reached(&self, function: Id) -> Vec<&str> {
        let mut reached = Vec::from_iter(self.function(function).and_then(|own| own.body.as_deref()));
        let mut read = 0;
        while let Some(body) = reached.get(read) {
            let called = self
                .functions
                .iter()
                .filter(|own| own.body.is_some() && Dialect::Postgres.mentions(body, &[&own.name]));
            let new = called
                .filter_map(|own| own.body.as_deref())
                .filter(|own| !reached.contains(own))
                .collect_vec();
            reached.extend(new);
            read += 1;
        }
        reached
    }

    fn column(&self, attribute: &Attribute) -> Column {
        let shape = self.shape(attribute.type_id, attribute.modifier);
        let layers = || self.layers(attribute.type_id);
        let nullable = !attribute.is_required && !layers().any(|own| own.is_required);
        let is_generated = !attribute.generation.is_empty();
        let default = match attribute
            .expression
            .as_ref()
            .or_else(|| layers().find_map(|own| own.expression.as_ref()))
        {
            Some(expression) => constant(expression, &shape),
            None => Some(Value::Null),
        };
        let sql =
            layers().filter_map(|own| own.base.clone()).last().unwrap_or_else(|| attribute.declared.clone());
        let collation = attribute.collation.as_deref().and_then(|own| Dialect::Postgres.scan(own).last());
        Column {
            name: attribute.name.clone(),
            declared: attribute.declared.clone(),
            kind: shape.kind(),
            nullable,
            default: default.filter(|value| !is_generated && (nullable || !value.is_null())),
            collation: collation.map(|name| name.unquoted().into_owned()),
            generated: attribute.expression.clone().filter(|_| is_generated),
            typed: Some(Arc::new(Typed { shape, sql })),
        }
    }

    fn domain_checks(&self, attribute: &Attribute) -> Vec<String> {
        let domains = self.layers(attribute.type_id).filter(|own| own.kind == 'd');
        let checks =
            domains.flat_map(|own| self.constraints_of(own.id)).filter_map(|own| own.expression.as_deref());
        let for_column = |check: &str| {
            let values = Dialect::Postgres.scan(check).filter(|token| token.is("VALUE"));
            tokens::spliced(check, values.map(|token| (token.range(), tokens::quote(&attribute.name))))
        };
        checks.map(for_column).collect()
    }

    /// That a row must fall into some partition. A hash's test names its table by number, and is left to the server.
    fn partition_check(&self, relation: &Relation) -> Option<String> {
        let leaves = self
            .family(relation)
            .into_iter()
            .filter(|own| own.id != relation.id && own.partitioning.is_none());
        let checks: Vec<&str> = leaves.map(|own| own.bound_check.as_deref()).collect::<Option<_>>()?;
        Some(checks.join(" OR "))
            .filter(|check| !check.is_empty() && !check.contains("satisfies_hash_partition"))
    }
}

/// The value of a default such as `0` or `'new'::text`. A moment might be read in another zone than it was written in.
fn constant(expression: &str, shape: &Shape) -> Option<Value> {
    let tokens = Dialect::Postgres.tokenize(expression);
    let (first, rest) = tokens.split_first()?;
    let is_cast = rest.first().is_none_or(|own| own.is("::")) && !rest.iter().skip(1).any(|own| own.is("::"));
    match first.kind {
        _ if !is_cast || matches!(shape, Shape::Timestamp { .. }) => None,
        TokenKind::Word if first.is("NULL") => Some(Value::Null),
        TokenKind::Word if !first.is_any(&["true", "false"]) => None,
        TokenKind::Word | TokenKind::Number | TokenKind::String => shape.fit(&Value::text(first.unquoted())),
        _ => None,
    }
}
