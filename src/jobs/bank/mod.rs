//! Fixed sets of test states: frozen for a schema or distilled for gold queries, and the evidence that they give.

mod corpus;
mod distill;
mod evaluate;
mod export;
mod freeze;
mod judge;
mod mistakes;
mod profiles;
mod records;
mod runs;
mod trial;
mod validity;
mod verify;
mod world;

pub use corpus::Corpus;
pub use distill::distill;
pub use evaluate::{Evaluation, evaluate};
pub use export::export;
pub use freeze::{freeze, freeze_corpus, seal_frozen};
pub use mistakes::{GoldMistakes, MISTAKES_FILE};
pub use records::{CAVEAT, EvidenceFile, EvidenceStatus, Record};
pub use runs::read_runs;
pub use verify::{Verification, verify};
#[cfg(test)]
pub use {corpus::CorpusFile, runs::RunRecord};
