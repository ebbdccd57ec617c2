//! What became of each mistake of each gold query.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::compare::Comparison;
use crate::jobs::dataset::manifest::Counts;
use crate::sql::mutants::MistakeKind;

pub const MISTAKES_FILE: &str = "mistakes.jsonl";

/// One gold query and its mistakes: a line of `mistakes.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GoldMistakes {
    /// The questions that have this query.
    pub question_ids: Vec<String>,
    pub db_id: Option<String>,
    pub gold_sql: String,
    /// Why no mistakes of it could be made, if none could.
    pub skipped: Option<String>,
    /// The instant that `'now'` read.
    pub now: String,
    /// The policy under which the outputs were compared. Whether order counted is under each mistake.
    pub comparison: Comparison,
    pub mistakes: Vec<MistakeRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MistakeRecord {
    pub kind: MistakeKind,
    pub sql: String,
    pub order_compared: bool,
    /// A state that tells it from the gold. Null if it survives: it may mean the same, or the search missed.
    pub state: Option<String>,
    /// Whether its output on the supplied rows differs. Null if there are none to go by, or a run did not finish.
    pub exposed_by_supplied_rows: Option<bool>,
}

impl MistakeRecord {
    /// Whether it is a real mistake that the user's own database lets through.
    pub fn is_hidden(&self) -> bool {
        self.state.is_some() && self.exposed_by_supplied_rows == Some(false)
    }
}

pub fn counts(golds: &[GoldMistakes]) -> Counts {
    let mistakes = || golds.iter().flat_map(|gold| &gold.mistakes);
    let counts = [
        ("gold_queries", golds.len()),
        ("skipped_gold_queries", golds.iter().filter(|gold| gold.skipped.is_some()).count()),
        ("mistakes", mistakes().count()),
        ("surviving_mistakes", mistakes().filter(|mistake| mistake.state.is_none()).count()),
        ("hidden_by_supplied_rows", mistakes().filter(|mistake| mistake.is_hidden()).count()),
    ];
    counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}
