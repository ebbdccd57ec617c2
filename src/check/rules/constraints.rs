//! A JSON Schema over a whole state.

use std::ops::RangeInclusive;

use serde_json::{Map, Value as Json, json};

use super::expanse;
use super::outline::{ColumnOutline, Outline};
use crate::data::convention;
use crate::data::schema::{Column, Scope, Shape};
use crate::data::state::TableRows;
use crate::data::timestamp::Timestamp;
use crate::data::value::Value;
use crate::engine::Source;
use crate::support::error::{Error, Result};

pub struct Constraints {
    pub name: String,
    pub text: String,
    validator: jsonschema::Validator,
    outline: Outline,
    /// Top-level members that are not keywords of JSON Schema as we use it.
    other_members: Vec<String>,
}

impl Constraints {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let bad = |cause: String| Error::input(name, cause);
        let is_json =
            name.ends_with(".json") || (text.trim_start().starts_with('{') && !name.ends_with("ml"));
        let document: Json = match is_json {
            true => serde_json::from_str(text).map_err(|error| bad(format!("not valid JSON: {error}")))?,
            false if expanse::is_too_deep(text) => {
                return Err(bad("it passes the limit of 128 levels of nesting".to_owned()));
            }
            false => serde_norway::from_str(text).map_err(|error| bad(format!("not valid YAML: {error}")))?,
        };
        let members =
            document.as_object().ok_or_else(|| bad("a JSON Schema must be an object".to_owned()))?;
        expanse::check_references(&document).map_err(bad)?;
        let validator = jsonschema::options()
            .with_draft(jsonschema::Draft::Draft202012)
            .should_validate_formats(true)
            .offline()
            .build(&document)
            .map_err(|error| {
                bad(format!("not a valid JSON Schema at #{}: {error}", error.instance_path()))
            })?;
        let is_keyword = |member: &str| {
            ["type", "title", "description", "properties", "required", "examples"].contains(&member)
        };
        let other_members = members.keys().filter(|member| !is_keyword(member)).cloned().collect();
        Ok(Self {
            name: name.to_owned(),
            text: text.to_owned(),
            validator,
            outline: Outline::of(&document).map_err(bad)?,
            other_members,
        })
    }

    /// A rule about a name that the state lacks would hold without ever being applied.
    pub fn check_names(&self, source: &Source) -> Result<()> {
        let bad = |cause: String| Err(Error::input(&self.name, cause));
        let missing = |what: String, spelled: Option<&str>| match spelled {
            Some(spelled) => bad(format!("{what} is spelled {spelled} in the database")),
            None => bad(format!("{what} is not in the database")),
        };
        if let Some(table) = self
            .other_members
            .iter()
            .find(|member| source.table_names().into_iter().any(|name| name == *member))
        {
            return bad(format!("the rules for the table {table} must go under \"properties\""));
        }
        for (name, rules) in &self.outline.tables {
            let spelled = source.table_names().into_iter().find(|spelled| spelled.eq_ignore_ascii_case(name));
            if spelled != Some(name) {
                return missing(format!("the table {name}"), spelled);
            }
            let Some(Ok(table)) = source.table(name) else { continue };
            for column in rules.columns.keys() {
                let spelled = table.column_named(column).map(|at| table.columns[at].name.as_str());
                if spelled != Some(column) {
                    return missing(format!("the column {name}.{column}"), spelled);
                }
            }
        }
        Ok(())
    }

    fn outline_of(&self, table: &str, column: &str) -> Option<&ColumnOutline> {
        self.outline.tables.get(table)?.columns.get(column)
    }

    /// A value as its column's rules ask to see it, where the database has no such form.
    fn shown(&self, table: &str, column: &Column, value: &Value) -> Json {
        let asked = self.outline_of(table, &column.name).and_then(|rules| match value {
            Value::Integer(_) | Value::Real(_) if rules.wants_booleans && !rules.wants_numbers => {
                [0.0, 1.0].iter().position(|own| value.as_f64() == Some(*own)).map(|truth| json!(truth == 1))
            }
            Value::Text(_) if rules.wants_booleans => convention::truth_of(value.as_str()?).map(Json::Bool),
            Value::Text(_)
                if rules.wants_rfc_3339 && matches!(column.shape(), Some(Shape::Timestamp { .. })) =>
            {
                Some(json!(Timestamp::parse(value.as_str()?)?.in_rfc_3339().to_string()))
            }
            _ => None,
        });
        asked.unwrap_or_else(|| as_json(value))
    }

    /// Only the tables of the scope have rows, and those have all their columns.
    pub fn objection(&self, scope: &Scope, tables: &[TableRows]) -> Option<String> {
        let rows = |table: &TableRows| {
            let columns =
                scope.table_named(&table.name).map_or(&[][..], |at| &scope.tables[at].table.columns);
            let cell = |(column, value): (&Column, &Value)| {
                (column.name.clone(), self.shown(&table.name, column, value))
            };
            let row = |row: &Vec<Value>| Json::Object(columns.iter().zip(row).map(cell).collect());
            (table.name.clone(), table.rows.iter().map(row).collect())
        };
        let state = Json::Object(tables.iter().map(rows).collect::<Map<_, _>>());
        Some(format!("constraints: #{}", self.validator.validate(&state).err()?.schema_path()))
    }

    /// Whether the rules for this one column allow the value, whatever the rest of the state.
    pub fn allows(&self, table: &str, column: &Column, value: &Value) -> bool {
        let state = json!({ table: [{ &column.name: self.shown(table, column, value) }] });
        let mut errors = self.validator.iter_errors(&state);
        // A condition on another column holds for a row that lacks it, so what follows from one says nothing here.
        let is_conditional = |path: &str| path.split('/').any(|step| step == "then" || step == "else");
        // Only an error about the value itself has a path of three steps: table, row and column.
        !errors.any(|error| {
            error.instance_path().as_str().matches('/').count() == 3
                && !is_conditional(error.schema_path().as_str())
        })
    }

    /// Values at and inside the edges of a column's rules.
    pub fn suggestions(&self, table: &str, column: &str) -> &[Value] {
        self.outline_of(table, column).map_or(&[], |own| &own.suggestions)
    }

    /// The tables for which the rules speak of a number of rows, with how many each must have and may have to have.
    pub fn row_counts(&self) -> impl Iterator<Item = (&str, RangeInclusive<usize>)> {
        let counted = self.outline.tables.iter().filter(|(_, rules)| rules.mentioned_rows > 0);
        counted.map(|(name, rules)| (name.as_str(), rules.least_rows..=rules.mentioned_rows))
    }
}

/// A value as the rules see it.
pub fn as_json(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Integer(number) => json!(number),
        Value::Real(number) => json!(number.clamp(f64::MIN, f64::MAX)),
        Value::Text(bytes) => json!(String::from_utf8_lossy(bytes)),
        Value::Blob(bytes) => json!(hex::encode(bytes)),
    }
}
