//! A benchmark's questions: Spider's or BIRD's JSON, the same as JSON lines, or `SQL<TAB>db_id` on each line.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::json_lines::{self, Parsed, take_name, take_text};
use crate::error::{Error, Result};
use crate::text_file;

const QUERY_FIELDS: [&str; 4] = ["SQL", "query", "gold_sql", "sql"];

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

pub struct Question {
    pub position: usize,
    pub id: QuestionId,
    pub db_id: Option<String>,
    pub text: Option<String>,
    pub evidence: Option<String>,
    pub difficulty: Option<String>,
    /// The gold query, or what is wrong with the entry.
    pub sql: Parsed<String>,
}

pub fn read_questions(path: &Path) -> Result<Vec<Question>> {
    let bytes = text_file::read_as_utf8(path)?;
    let bad = |cause: String| Error::input(path.display(), cause);
    let lines = || {
        json_lines::lines(&bytes)
            .enumerate()
            .map(|(position, (line, text))| (position, format!("line {line}"), text))
    };
    let questions: Vec<Question> = match bytes.trim_ascii().first() {
        Some(b'[') => {
            let entries: Vec<Json> =
                serde_json::from_slice(&bytes).map_err(|error| bad(format!("not valid JSON: {error}")))?;
            let question = |(position, entry)| {
                Question::from_json(position, &format!("entry {position}"), json_lines::object(entry))
            };
            entries.into_iter().enumerate().map(question).collect()
        }
        Some(b'{') if json_lines::is_one_document(&bytes) => {
            return Err(bad("this is one JSON object, not a list of questions".to_owned()));
        }
        Some(b'{') => lines()
            .map(|(position, place, text)| Question::from_json(position, &place, json_lines::fields(text)))
            .collect(),
        _ => lines().map(|(position, place, text)| Question::from_line(position, &place, text)).collect(),
    };
    if questions.is_empty() { Err(bad("there is no question in it".to_owned())) } else { Ok(questions) }
}

impl Question {
    fn at(position: usize) -> Self {
        let (db_id, text, evidence, difficulty) = Default::default();
        Self {
            position,
            id: QuestionId::Number(position as i64),
            db_id,
            text,
            evidence,
            difficulty,
            sql: Ok(String::new()),
        }
    }

    fn from_json(position: usize, place: &str, fields: Parsed<serde_json::Map<String, Json>>) -> Self {
        let mut question = Self::at(position);
        let sql = fields.and_then(|mut fields| {
            if let Some(id) = fields.shift_remove("question_id").filter(|id| !id.is_null()) {
                question.id =
                    serde_json::from_value(id).map_err(|_| "question_id must be an integer or a string")?;
            }
            question.db_id = take_name(&mut fields, "db_id")?;
            (question.text, question.evidence) =
                (take_text(&mut fields, "question")?, take_text(&mut fields, "evidence")?);
            question.difficulty =
                take_name(&mut fields, "difficulty")?.or(take_name(&mut fields, "hardness")?);
            // Spider also has a field `sql`, which holds a parse tree.
            let sql = QUERY_FIELDS.iter().find_map(|name| fields.get(*name)?.as_str());
            sql.map(str::to_owned).ok_or_else(|| "it has no query: a string under SQL or query".to_owned())
        });
        Self { sql: sql.map_err(|cause| format!("{place}: {cause}")), ..question }
    }

    fn from_line(position: usize, place: &str, line: &[u8]) -> Self {
        match json_lines::text(line).map(str::trim) {
            Err(cause) => Self { sql: Err(format!("{place}: {cause}")), ..Self::at(position) },
            Ok(text) => {
                let (sql, db_id) =
                    text.rsplit_once('\t').map_or((text, None), |(sql, db_id)| (sql, Some(db_id.trim())));
                Self { sql: Ok(sql.trim().to_owned()), db_id: db_id.map(str::to_owned), ..Self::at(position) }
            }
        }
    }
}
