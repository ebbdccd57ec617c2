//! Reports as files, as Markdown and on a terminal.

pub mod banks;
mod exports;
mod files;
mod grid;
mod html;
pub mod iteration;
mod journal;
mod markdown;
#[cfg(feature = "python")]
mod notebook;
mod notes;
mod rates;
mod sealed;
mod tables;
pub mod terminal;

pub use files::{check_destination, check_file_destination, check_writable};
pub use journal::Journal;
#[cfg(feature = "python")]
pub use notebook::case_as_html;
pub use sealed::check_sealed_destination;

pub fn to_json(report: &impl serde::Serialize) -> crate::error::Result<String> {
    let json = serde_json::to_string_pretty(report)
        .map_err(|error| crate::error::Error::Internal(error.to_string()))?;
    Ok(json + "\n")
}
