//! The form that all of a column's texts share, as runs of digits, capitals and small letters.

use itertools::Itertools;

const LONGEST_RUNS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Digit,
    Upper,
    Lower,
    Exactly(char),
}

/// A class, and its length if that is always the same.
type Run = (Class, Option<usize>);

#[derive(Default)]
pub enum Shape {
    #[default]
    Unseen,
    Runs(Vec<Run>),
    Mixed,
}

fn class_of(character: char) -> Class {
    match character {
        '0'..='9' => Class::Digit,
        'A'..='Z' => Class::Upper,
        'a'..='z' => Class::Lower,
        other => Class::Exactly(other),
    }
}

impl Shape {
    pub fn add(&mut self, text: &str) {
        if matches!(self, Self::Mixed) {
            return;
        }
        let own = text
            .chars()
            .map(class_of)
            .dedup_with_count()
            .map(|(length, class)| (class, Some(length)))
            .collect_vec();
        let is_plain = text.chars().all(|character| character == ' ' || character.is_ascii_graphic());
        match self {
            Self::Unseen if is_plain && (1..=LONGEST_RUNS).contains(&own.len()) => *self = Self::Runs(own),
            Self::Runs(runs) if runs.iter().map(|run| run.0).eq(own.iter().map(|run| run.0)) => {
                runs.iter_mut()
                    .zip(own)
                    .filter(|(run, own)| run.1 != own.1)
                    .for_each(|(run, _)| run.1 = None);
            }
            _ => *self = Self::Mixed,
        }
    }

    pub fn pattern(&self) -> Option<String> {
        let Self::Runs(runs) = self else { return None };
        let written = |&(class, length): &Run| {
            let class = match class {
                Class::Digit => "[0-9]".to_owned(),
                Class::Upper => "[A-Z]".to_owned(),
                Class::Lower => "[a-z]".to_owned(),
                Class::Exactly(own) if r"\^$.|?*+()[]{}".contains(own) => format!("\\{own}"),
                Class::Exactly(own) => own.to_string(),
            };
            match length {
                None => class + "+",
                Some(1) => class,
                Some(length) => format!("{class}{{{length}}}"),
            }
        };
        Some(format!("^{}$", runs.iter().map(written).join("")))
    }
}
