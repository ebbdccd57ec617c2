//! A benchmark's questions, from Spider's or BIRD's files or from a table with ordinary column names.

use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::choices;
use super::json_lines::Parsed;
use super::layout::Layout;
use super::rulebook::RuleFiles;
use super::table::{Fields, Table, read_table};
use crate::data::compare::ColumnSet;
use crate::support::error::{Error, Result};
use crate::support::text_file;

/// Spider has a field `sql` too, with a parse tree, so `query` comes first.
const QUERY_NAMES: [&str; 8] =
    ["gold_sql", "query", "sql", "gold", "reference_sql", "reference", "references", "gold_query"];
pub const ID_NAMES: [&str; 5] = ["question_id", "case_id", "id", "qid", "instance_id"];
pub const DATABASE_NAMES: [&str; 5] = ["db_id", "database", "db", "database_id", "db_name"];

/// The file's own id for a question, or else its position from 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum QuestionId {
    Number(i64),
    Text(String),
}

impl std::fmt::Display for QuestionId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}

/// What counts as a right answer to a question.
#[derive(Clone, Debug, Default)]
pub struct Expectation {
    /// Other references that are acceptable.
    pub alternatives: Vec<String>,
    pub is_unanswerable: bool,
    /// Whether the order of rows matters, if the question says.
    pub ordered: Option<bool>,
    /// The columns that count in each reference, if the question says.
    pub columns: Vec<ColumnSet>,
}

pub struct Question {
    pub position: usize,
    /// Where its answer stands in a file of lines that is laid out as the gold file is, from 0.
    pub row: usize,
    pub id: QuestionId,
    pub has_own_id: bool,
    pub db_id: Option<String>,
    pub text: Option<String>,
    pub evidence: Option<String>,
    pub difficulty: Option<String>,
    /// The gold query, or what is wrong with the entry.
    pub sql: Parsed<String>,
    pub expectation: Expectation,
    pub rule_files: RuleFiles,
}

impl Expectation {
    /// With the first of the `references`, which are one query or a list. An unanswerable question needs none.
    pub fn of(references: Option<&Json>, fields: &Fields) -> Parsed<(Option<String>, Self)> {
        let is_unanswerable =
            fields.flag(&["unanswerable"])?.or(fields.flag(&["answerable"])?.map(|is| !is)) == Some(true);
        let listed = references
            .filter(|listed| !listed.is_null())
            .map_or(&[][..], |listed| listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice));
        let queries: Option<Vec<String>> =
            listed.iter().map(|query| query.as_str().map(str::to_owned)).collect();
        let mut queries = queries.ok_or("the reference must be a string or a list of strings")?.into_iter();
        let first = queries.next().or(is_unanswerable.then(String::new));
        Ok((
            first,
            Self {
                alternatives: queries.collect(),
                is_unanswerable,
                ordered: fields.flag(&["ordered", "order_matters"])?,
                columns: Vec::new(),
            },
        ))
    }

    /// The same with what only benchmarks write: defog's choices, and Spider 2.0's settings.
    fn of_benchmark(fields: &Fields) -> Parsed<(String, Self)> {
        let (first, own) = Self::of(fields.given(&QUERY_NAMES), fields)?;
        let first = first.ok_or("it has no gold query, under a name such as SQL or query")?;
        let given = [first].into_iter().chain(own.alternatives);
        let mut queries: Vec<String> =
            given.map(|text| choices::spelled_out(&text)).flatten_ok().try_collect()?;
        let columns = condition_cols(fields, queries.len())?;
        let ordered = own.ordered.or(fields.flag(&["ignore_order"])?.map(|ignores| !ignores));
        Ok((queries.remove(0), Self { alternatives: queries, ordered, columns, ..own }))
    }
}

/// One list of positions for all of the `references`, or one for each.
fn condition_cols(fields: &Fields, references: usize) -> Parsed<Vec<ColumnSet>> {
    let Some(given) = fields.given(&["condition_cols"]) else { return Ok(Vec::new()) };
    // A spreadsheet's cell holds the list as text.
    let given =
        given.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| given.clone());
    let is_nested = given.as_array().is_some_and(|own| own.iter().any(|item| !item.is_number()));
    let lists =
        serde_json::from_value::<Vec<Option<ColumnSet>>>(if is_nested { given } else { vec![given].into() });
    let lists = lists.map_err(|error| format!("condition_cols must list positions of columns: {error}"))?;
    let lists = lists.into_iter().map(Option::unwrap_or_default).collect_vec();
    match lists.iter().all_equal_value() {
        Ok(&only) => Ok(vec![only; references]),
        _ if lists.len() == references => Ok(lists),
        _ => Err(format!(
            "condition_cols has {} lists, and it takes one, or one for each gold query",
            lists.len()
        )),
    }
}

pub fn read_questions(path: &Path, layout: Option<&Layout>) -> Result<Vec<Question>> {
    let bad = |cause: &str| Err(Error::input(path.display(), cause));
    let mut questions: Vec<Question> = Vec::new();
    match read_table(path, layout, &QUERY_NAMES)? {
        Table::Keyed(_) => return bad("this is one JSON object, not a list of questions"),
        Table::Entries(entries) => {
            let mut dialogues = 0;
            for (place, fields) in entries {
                let turns = fields.as_ref().ok().and_then(Fields::turns);
                let blank_lines = dialogues;
                dialogues += usize::from(turns.is_some());
                for fields in turns.map_or_else(|| vec![fields], |turns| turns.into_iter().map(Ok).collect())
                {
                    let own = Question::from_fields(questions.len(), &place, fields, path);
                    questions.push(Question { row: own.position + blank_lines, ..own });
                }
            }
        }
        Table::Lines(lines) => {
            for (row, (line, text)) in lines.into_iter().enumerate() {
                if !text.as_ref().is_ok_and(|text| text.trim().is_empty()) {
                    questions.push(Question { row, ..Question::from_line(questions.len(), line, text) });
                }
            }
        }
    }
    if questions.is_empty() { bad("there is no question in it") } else { Ok(questions) }
}

impl Question {
    pub fn at(position: usize, sql: Parsed<String>) -> Self {
        let (db_id, text, evidence, difficulty, expectation, rule_files) = Default::default();
        Self {
            position,
            row: position,
            id: QuestionId::Number(position as i64),
            has_own_id: false,
            db_id,
            text,
            evidence,
            difficulty,
            sql,
            expectation,
            rule_files,
        }
    }

    fn from_fields(position: usize, place: &str, fields: Parsed<Fields>, file: &Path) -> Self {
        let mut question = Self::at(position, Ok(String::new()));
        let sql = fields.and_then(|fields| {
            if let Some(id) = fields.id(&ID_NAMES)? {
                let number = id.parse().ok().filter(|number: &i64| number.to_string() == id);
                (question.id, question.has_own_id) =
                    (number.map_or(QuestionId::Text(id), QuestionId::Number), true);
            }
            question.db_id = fields.text(&DATABASE_NAMES)?;
            (question.text, question.evidence) =
                (fields.text(&["question", "utterance"])?, fields.text(&["evidence"])?);
            question.difficulty = fields.text(&["difficulty", "hardness"])?;
            let rule_files = [fields.text(&["constraints"])?, fields.text(&["assertions"])?];
            question.rule_files =
                rule_files.map(|name| Some(text_file::inside(&file.with_file_name(""), &name?)));
            let first;
            (first, question.expectation) = Expectation::of_benchmark(&fields)?;
            Ok(first)
        });
        Self { sql: sql.map_err(|cause| format!("{place}: {cause}")), ..question }
    }

    fn from_line(position: usize, line: usize, text: Parsed<String>) -> Self {
        match text {
            Err(cause) => Self::at(position, Err(format!("line {line}: {cause}"))),
            Ok(text) => {
                let (sql, db_id) = text
                    .trim()
                    .rsplit_once('\t')
                    .map_or((text.as_str(), None), |(sql, db_id)| (sql, Some(db_id.trim())));
                Self { db_id: db_id.map(str::to_owned), ..Self::at(position, Ok(sql.trim().to_owned())) }
            }
        }
    }
}
