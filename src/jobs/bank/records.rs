//! The evidence on one family: one record for each model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::runs::Runs;
use crate::check::options::Options;
use crate::data::compare::Comparison;
use crate::data::state::TableRows;
use crate::data::value::Value;
use crate::jobs::dataset::manifest::{Counts, Engine, Files, ModelId, file_stem};
use crate::jobs::dataset::states_path;
use crate::support::json_names::display_as_in_json;

pub const CAVEAT: &str =
    "preserved means that no state refuted the candidate. It is not a proof of equivalence.";
/// The id of a witness that the search found, where the bank had none.
pub const SEARCHED: &str = "search";
pub const BANK_FOLDER: &str = "bank";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvidenceFile {
    /// The version of this format.
    pub schema_version: String,
    pub family: String,
    pub schema: String,
    pub reference_sql: String,
    pub intent: Option<String>,
    /// The reference's shape. No answer has a part in it.
    pub profile: String,
    pub breaking_profile: Option<String>,
    pub caveat: String,
    pub protocol: Protocol,
    pub evidence: Vec<Record>,
}

/// What the evidence rests on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Protocol {
    pub engine: Engine,
    /// Of the corpus file of this schema.
    pub corpus_sha256: String,
    /// Of the bank's file of states for this schema.
    pub state_bank_sha256: String,
    pub options: Options,
    pub comparison: Comparison,
    /// Whether the search went on where the bank found nothing.
    pub searched: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceStatus {
    /// The outputs differ on a state, and not only by a tie-break.
    Refuted,
    /// No state refuted it. That is not a proof of equivalence.
    Preserved,
    /// It is the reference, but for spacing, comments and the case of words.
    NoRewrite,
    /// It is not SQL, or not one deterministic query.
    Unsupported,
    /// There is no answer, or a query fails and no state refutes it.
    Error,
}

display_as_in_json!(EvidenceStatus);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub model: String,
    pub model_digest: Option<String>,
    pub status: EvidenceStatus,
    pub candidate_sql: Option<String>,
    /// Why it is `unsupported` or an `error`.
    pub reason: Option<String>,
    pub refuting_states: Vec<String>,
    /// States on which the outputs differ only by a choice that SQL leaves open. They refute nothing.
    pub tie_states: Vec<String>,
    pub witness: Option<Witness>,
    /// The bank's states on which both queries ran.
    pub checks: usize,
    /// The states that the search tested beyond them.
    pub searched_states: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Witness {
    /// One of the refuting states: that with the fewest rows.
    pub state: String,
    pub state_profile: String,
    /// The rows of a state that the search found. Those of any other are in the bank.
    pub tables: Option<Vec<TableRows>>,
    pub reference_rows: Vec<Vec<Value>>,
    pub candidate_rows: Vec<Vec<Value>>,
    /// Whether both outputs have the same column names, in the same order.
    pub interface_equal: bool,
    pub independent_replay: Replayed,
}

/// What both queries showed when they ran again in a fresh database. A state that shows less is no witness.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Replayed {
    Counterexample,
}

impl EvidenceStatus {
    pub const ALL: [Self; 5] =
        [Self::Refuted, Self::Preserved, Self::NoRewrite, Self::Unsupported, Self::Error];
}

impl Record {
    pub fn model_id(&self) -> ModelId {
        ModelId { model: self.model.clone(), model_digest: self.model_digest.clone() }
    }
}

pub fn evidence_path(family: &str) -> String {
    format!("evidence/{}.json", file_stem(family))
}

pub fn bank_pin(files: &Files, schema: &str) -> Option<String> {
    files.hash_of(&format!("{BANK_FOLDER}/{}", states_path(schema)))
}

pub fn counts(families: usize, runs: &Runs, evidence: &[EvidenceFile]) -> Counts {
    let records = || evidence.iter().flat_map(|file| &file.evidence);
    let counts = [
        ("families", families),
        ("models", runs.len()),
        ("run_records", runs.values().map(|records| records.len()).sum()),
        ("evidence_records", records().count()),
        ("checks", records().map(|record| record.checks).fold(0, usize::saturating_add)),
    ];
    let statuses = EvidenceStatus::ALL
        .map(|status| (status.to_string(), records().filter(|record| record.status == status).count()));
    counts.into_iter().map(|(name, count)| (name.to_owned(), count)).chain(statuses).collect()
}
