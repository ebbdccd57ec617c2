//! A cases file: one JSON object a line.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::json_lines::{self, Parsed, take_name, take_text};
use super::{Databases, Origin};
use crate::check::Case;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::rules::Rules;
use crate::text_file;

/// A case with everything that it needs to be checked.
pub struct Entry {
    pub line: usize,
    pub case: Case,
    pub origin: Origin,
    pub options: Options,
}

/// A line of a cases file that could not be checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BadLine {
    /// Its number, from 1.
    pub line: usize,
    /// Its case's name, if that could be read.
    pub case_id: Option<String>,
    /// What is wrong with it.
    pub message: String,
}

/// One line of a cases file.
#[derive(JsonSchema)]
pub struct CaseLine {
    /// The query that is taken to be right.
    reference_sql: String,
    /// The query to check.
    candidate_sql: String,
    /// The question that they answer.
    question: Option<String>,
    /// The database's name in the database folder.
    #[schemars(extend("type" = ["string", "number", "null"]))]
    db_id: Option<String>,
    /// A SQL script, which takes the place of any other database.
    schema: Option<String>,
    /// The path of a JSON Schema, relative to the cases file.
    constraints: Option<String>,
    /// The path of a file of assertions, relative to the cases file.
    assertions: Option<String>,
    /// Settings that take the place of the suite's.
    #[schemars(with = "Option<Options>")]
    options: Json,
    /// The case's name. The default is `line-N`.
    #[schemars(extend("type" = ["string", "number", "null"]))]
    case_id: Option<String>,
    #[serde(flatten)]
    metadata: Map<String, Json>,
}

impl CaseLine {
    fn of(case_id: Option<String>, mut fields: Map<String, Json>) -> Parsed<Self> {
        let mut query = |name| take_text(&mut fields, name)?.ok_or_else(|| format!("it has no {name}"));
        Ok(Self {
            case_id,
            reference_sql: query("reference_sql")?,
            candidate_sql: query("candidate_sql")?,
            question: take_text(&mut fields, "question")?,
            db_id: take_name(&mut fields, "db_id")?,
            schema: take_text(&mut fields, "schema")?,
            constraints: take_text(&mut fields, "constraints")?,
            assertions: take_text(&mut fields, "assertions")?,
            options: fields.shift_remove("options").unwrap_or_default(),
            metadata: fields,
        })
    }
}

/// `rules` and `options` hold for each case that does not set its own.
pub fn read_cases(
    path: &Path,
    databases: &Databases,
    rules: &Rules,
    options: &Options,
) -> Result<(Vec<Entry>, Vec<BadLine>)> {
    let bytes = text_file::read_as_utf8(path)?;
    if bytes.trim_ascii().is_empty() {
        return Err(Error::input(path.display(), "there is no case in it"));
    }
    if json_lines::is_one_document(&bytes) {
        return Err(Error::input(
            path.display(),
            "this is one JSON document, but a cases file has one JSON object on each line",
        ));
    }
    let mut reader =
        Reader { folder: path.with_file_name(""), databases, rules, options, rule_sets: HashMap::new() };
    let (mut entries, mut bad_lines) = (Vec::new(), Vec::new());
    for (line, text) in json_lines::lines(&bytes) {
        let mut case_id = None;
        let entry = json_lines::fields(text).and_then(|mut fields| {
            case_id = take_name(&mut fields, "case_id")?;
            reader.entry(line, CaseLine::of(case_id.clone(), fields)?)
        });
        match entry {
            Ok(entry) => entries.push(entry),
            Err(message) => bad_lines.push(BadLine { line, case_id, message }),
        }
    }
    Ok((entries, bad_lines))
}

struct Reader<'a> {
    folder: PathBuf,
    databases: &'a Databases,
    rules: &'a Rules,
    options: &'a Options,
    /// By the paths of their constraints and assertions.
    rule_sets: HashMap<[Option<String>; 2], Parsed<Rules>>,
}

impl Reader<'_> {
    fn entry(&mut self, line: usize, given: CaseLine) -> Parsed<Entry> {
        let CaseLine { question, db_id, metadata, .. } = given;
        let origin = match given.schema {
            Some(script) => Origin::Script(script),
            None => self.databases.origin(db_id.as_deref())?,
        };
        let id = given.case_id.unwrap_or_else(|| format!("line-{line}"));
        let queries = [given.reference_sql, given.candidate_sql];
        let rules = self.rules([given.constraints, given.assertions])?;
        let case = Case { id, queries, question, db_id, rules, metadata };
        Ok(Entry { line, case, origin, options: self.options(given.options)? })
    }

    fn rules(&mut self, paths: [Option<String>; 2]) -> Parsed<Rules> {
        let read = |paths: &[Option<String>; 2]| {
            let [constraints, assertions] =
                paths.each_ref().map(|path| path.as_ref().map(|path| self.folder.join(path)));
            self.rules
                .clone()
                .with_files(constraints.as_deref(), assertions.as_deref())
                .map_err(|error| error.to_string())
        };
        self.rule_sets.entry(paths).or_insert_with_key(read).clone()
    }

    fn options(&self, own: Json) -> Parsed<Options> {
        let own = match own {
            Json::Null => return Ok(self.options.clone()),
            Json::Object(own) => own,
            _ => return Err("options must be an object".to_owned()),
        };
        let mut merged = serde_json::to_value(self.options).map_err(|error| error.to_string())?;
        own.into_iter().for_each(|(name, value)| merged[name] = value);
        serde_json::from_value(merged).map_err(|error| format!("options: {error}"))
    }
}
