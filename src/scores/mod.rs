//! The benchmarks' own measures.

mod hardness;
mod official;

pub use hardness::hardness_of;
pub use official::Scores;

/// The place of a difficulty in a table: Spider's, then BIRD's, then any other.
pub fn rank_of_level(level: &str) -> usize {
    const LEVELS: [&str; 7] = ["easy", "medium", "hard", "extra", "simple", "moderate", "challenging"];
    LEVELS.iter().position(|known| *known == level).unwrap_or(LEVELS.len())
}
