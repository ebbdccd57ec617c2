//! Whose idea of "the same result" applies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A rule for comparing two queries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Compare {
    /// Multisets of rows, with columns by position.
    #[default]
    Strict,
    /// Spider's: every DISTINCT deleted, columns in any order, and rows in order if the reference has ORDER BY.
    Spider,
    /// BIRD's: sets of rows, with columns by position.
    Bird,
}

impl Compare {
    /// `None` if the rule leaves that to the user.
    pub(crate) fn compares_order(self, reference: &str) -> Option<bool> {
        match self {
            Self::Strict => None,
            Self::Spider => Some(reference.to_lowercase().contains("order by")),
            Self::Bird => Some(false),
        }
    }
}
