//! What each model answered for each family.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::corpus::{Corpus, listed};
use crate::check::evidence::SCHEMA_VERSION;
use crate::jobs::dataset::manifest::{self, Files, ModelId, file_stem};
use crate::jobs::dataset::{answer_in, unfenced};
use crate::support::error::{Error, Result};
use crate::support::text_file;

/// Where the servers' own replies hold the text: Ollama's two forms, OpenAI's two, and Anthropic's.
const REPLY_TEXTS: [&str; 6] =
    ["", "/response", "/message/content", "/choices/0/message/content", "/choices/0/text", "/content/0/text"];

/// One model's answer for one family. What is not known stays null, and other fields are kept.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    /// The version of this format, if it is given: 0.1.
    schema_version: Option<String>,
    pub family: String,
    pub model: String,
    pub model_digest: Option<String>,
    /// How the answer was sampled, in any form.
    #[serde(default)]
    pub protocol: Json,
    /// The answer as SQL. Without it, the SQL is taken from `response_text`, or else from `raw_response`.
    candidate_sql: Option<String>,
    response_text: Option<String>,
    /// The server's reply, or its text.
    #[serde(default)]
    raw_response: Json,
    #[serde(flatten)]
    other: Map<String, Json>,
    /// Whether its first fenced block is the answer, even in a thought. Evidence of version 0.1 was judged so.
    #[serde(skip)]
    pub ignores_tags: bool,
}

/// By model, then by family.
pub type Runs = BTreeMap<ModelId, BTreeMap<String, RunRecord>>;

impl RunRecord {
    pub fn model_id(&self) -> ModelId {
        ModelId { model: self.model.clone(), model_digest: self.model_digest.clone() }
    }

    pub fn candidate(&self) -> Option<String> {
        let replies = REPLY_TEXTS.iter().filter_map(|place| self.raw_response.pointer(place)?.as_str());
        let mut texts =
            self.candidate_sql.iter().chain(&self.response_text).map(String::as_str).chain(replies);
        let text = texts.find(|text| !text.trim().is_empty())?;
        Some(if self.ignores_tags {
            unfenced(text).unwrap_or(text).trim().to_owned()
        } else {
            answer_in(text)
        })
    }
}

/// A model that has no record for a family gets one without an answer, so that the gap is counted.
pub fn read_runs(paths: &[PathBuf], corpus: &Corpus) -> Result<Runs> {
    let (mut runs, ids) = (Runs::new(), corpus.families().map(|(_, family)| &family.id).collect_vec());
    for path in listed(paths, &[".json", ".jsonl"])? {
        let (text, bad) = (text_file::read(&path)?, |cause: String| Error::input(path.display(), cause));
        let documents = serde_json::Deserializer::from_str(&text).into_iter::<Json>();
        let documents: Vec<Json> =
            documents.try_collect().map_err(|error| bad(format!("not valid JSON: {error}")))?;
        let entries =
            documents.into_iter().flat_map(|own| if let Json::Array(list) = own { list } else { vec![own] });
        for (number, entry) in (1..).zip(entries) {
            let bad = |cause: String| bad(format!("record {number}: {cause}"));
            let record: RunRecord = serde_json::from_value(entry).map_err(|error| bad(error.to_string()))?;
            manifest::check_version("it", record.schema_version.as_deref()).map_err(bad)?;
            if !ids.contains(&&record.family) {
                return Err(bad(format!("the family {} is not in the corpus", record.family)));
            }
            if let Some(earlier) =
                runs.entry(record.model_id()).or_default().insert(record.family.clone(), record)
            {
                return Err(bad(format!(
                    "it is a second answer of {} for {}",
                    earlier.model, earlier.family
                )));
            }
        }
    }
    for (ModelId { model, model_digest }, records) in &mut runs {
        for &family in &ids {
            let (model, model_digest) = (model.clone(), model_digest.clone());
            let blank = RunRecord { family: family.clone(), model, model_digest, ..RunRecord::default() };
            records.entry(family.clone()).or_insert(blank).schema_version = Some(SCHEMA_VERSION.to_owned());
        }
    }
    if runs.is_empty() { Err(Error::input("the runs", "there is no record in them")) } else { Ok(runs) }
}

pub fn add_to(files: &mut Files, runs: &Runs) -> Result<()> {
    for (id, records) in runs {
        let is_shared = runs.keys().filter(|other| other.model.eq_ignore_ascii_case(&id.model)).count() > 1;
        let name = if is_shared { format!("{} {:?}", id.model, id.model_digest) } else { id.model.clone() };
        files.add_lines(format!("runs/{}.jsonl", file_stem(&name)), records.values())?;
    }
    Ok(())
}
