//! Two statements with the marks of their parameters: how those pair, and the values that the user gave them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::check::Case;
use crate::check::evidence::Parameter;
use crate::check::options::Options;
use crate::check::search::Side;
use crate::data::value::Value;
use crate::engine::Source;
use crate::sql::dialect::Dialect;
use crate::sql::parameters::{Bound, Mark};
use crate::support::error::{Error, Result};

/// Both statements, with their marks and the values that the user gave.
pub struct Marked<'a> {
    pub source: &'a Source,
    pub case: &'a Case,
    pub marks: [Vec<Mark>; 2],
    given: [BTreeMap<String, Value>; 2],
}

/// The values that the user gave for one side, by the names of their parameters.
fn given(options: &Options, side: usize, dialect: Dialect) -> Result<BTreeMap<String, Value>> {
    let mut values = BTreeMap::new();
    for listed in [&options.params, [&options.reference_params, &options.candidate_params][side]] {
        let named: Vec<(String, &Json)> = match listed {
            Json::Null => Vec::new(),
            Json::Array(list) => (1..).map(|number: usize| number.to_string()).zip(list).collect(),
            Json::Object(all) => all
                .iter()
                .map(|(name, own)| (name.trim_start_matches(['?', '$', ':', '@']).to_owned(), own))
                .collect(),
            _ => return Err(Error::input("params", "they must be an object or a list")),
        };
        for (name, json) in named {
            let unfit = || {
                Error::input(
                    format!("the parameter {name}"),
                    "its value must be a text, true, false, null, or a number of 64 bits",
                )
            };
            let value = match json {
                Json::Null => Value::Null,
                Json::Bool(truth) if dialect.is_strictly_typed() => Value::text(truth.to_string()),
                Json::Bool(truth) => Value::Integer((*truth).into()),
                Json::String(text) => Value::text(text),
                Json::Number(own) if own.is_f64() => own.as_f64().map(Value::Real).ok_or_else(unfit)?,
                _ => json.as_i64().map(Value::Integer).ok_or_else(unfit)?,
            };
            values.insert(name, value);
        }
    }
    Ok(values)
}

impl<'a> Marked<'a> {
    pub fn new(source: &'a Source, case: &'a Case, marks: [Vec<Mark>; 2], options: &Options) -> Result<Self> {
        let with_shared = |side: usize| -> Result<_> {
            // A name is one value in both, and so is a position if they have equally many.
            let is_shared = |mark: &Mark| !mark.is_bare || marks[0].len() == marks[1].len();
            let mut values = given(options, 1 - side, source.dialects()[side])?;
            values.retain(|name, _| marks[side].iter().any(|mark| mark.name == *name && is_shared(mark)));
            values.extend(given(options, side, source.dialects()[side])?);
            Ok(values)
        };
        let [reference, candidate] = [0, 1].map(with_shared);
        Ok(Self { source, case, marks, given: [reference?, candidate?] })
    }

    pub fn open_marks(&self, side: usize) -> impl Iterator<Item = &Mark> {
        self.marks[side].iter().filter(move |mark| !self.given[side].contains_key(&mark.name))
    }

    pub fn given(&self) -> Vec<Parameter> {
        let of_side = |side: Side| {
            let used = self.given[side as usize]
                .iter()
                .filter(|(name, _)| self.marks[side as usize].iter().any(|mark| mark.name == **name));
            used.map(|(name, value)| Parameter { name: name.clone(), side: Some(side), value: value.clone() })
                .collect_vec()
        };
        Side::BOTH.into_iter().flat_map(of_side).collect()
    }

    pub fn unused_values(&self) -> impl Iterator<Item = String> {
        let names = self.given.iter().flat_map(BTreeMap::keys).unique();
        let unused = names.filter(|name| !self.marks.iter().flatten().any(|mark| mark.name == **name));
        unused.map(|name| format!("a value is given for the parameter {name}, which neither query has"))
    }

    /// A warning if each has a parameter that the other lacks, as after a change of its name.
    pub fn renaming(&self) -> Option<String> {
        let lone = |side: usize| {
            let is_lone = |own: &&Mark| self.marks[1 - side].iter().all(|other| other.name != own.name);
            Some(&self.open_marks(side).find(is_lone)?.name)
        };
        Some(format!(
            "only the reference has the parameter {}, and only the candidate {}, so each had its own value; if they are one, name them alike",
            lone(0)?,
            lone(1)?
        ))
    }

    /// Why the marks that have only their positions cannot be paired, if they cannot.
    pub fn unpaired(&self) -> Option<String> {
        let is_numbered = |name: &&String| name.parse::<usize>().is_ok();
        let is_mixed = |side: usize| {
            let mut written = self.marks[side].iter().filter(|mark| !mark.is_bare);
            let sign = |mark: &Mark| self.case.queries[side][mark.range.clone()].chars().next();
            written.clone().any(|mark| sign(mark) == Some('?'))
                && written.any(|mark| matches!(sign(mark), Some(':' | '@' | '$')))
        };
        if (0..2).any(|side| self.source.dialects()[side].numbers_named_parameters() && is_mixed(side)) {
            return Some(
                "SQLite numbers named parameters too, so ?N may be one of those; use one kind".to_owned(),
            );
        }
        let [reference, candidate] = self
            .marks
            .each_ref()
            .map(|own| own.iter().map(|mark| &mark.name).filter(is_numbered).unique().count());
        let has_bare = (0..2).any(|side| self.open_marks(side).any(|mark| mark.is_bare));
        (has_bare && reference != candidate).then(|| {
            format!("their parameters pair by position, but the reference has {reference} and the candidate {candidate}; number or name them, or give their values")
        })
    }

    pub fn with(&self, value_of: impl Fn(&Mark) -> Value) -> [Bound; 2] {
        [0, 1].map(|side| {
            let own =
                |mark: &Mark| self.given[side].get(&mark.name).cloned().unwrap_or_else(|| value_of(mark));
            Bound::new(self.source.dialects()[side], &self.case.queries[side], &self.marks[side], own)
        })
    }

    /// Whether the two statements have another token right beside a parameter.
    pub fn is_used_otherwise(&self, name: &str) -> bool {
        let [reference, candidate] = [0, 1].map(|side| {
            let tokens = self.source.dialects()[side].tokenize(&self.case.queries[side]);
            let around = |mark: &Mark| {
                let before = tokens.iter().rfind(|own| own.start < mark.range.start);
                let after = tokens.iter().find(|own| own.start >= mark.range.end);
                [before, after].map(|own| Some(own?.text))
            };
            self.marks[side].iter().filter(|mark| mark.name == name).map(around).collect_vec()
        });
        reference != candidate
    }
}
