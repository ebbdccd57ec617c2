//! One piece of a suite's work, whichever files it came from.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gold::{Expectation, Question};
use super::predictions::read_predictions;
use super::{Databases, Origin, Parsed, Reading, Rulebook};
use crate::check::Case;
use crate::check::options::Options;
use crate::check::rules::Rules;
use crate::data::compare::Ordering;
use crate::engine::Denied;
use crate::support::error::Result;

/// A case with everything that it needs to be checked.
pub struct Entry {
    /// Its line in a cases file. In an audit, its position from 1, counted on through the systems.
    pub line: usize,
    pub case: Case,
    pub origin: Origin,
    /// Those that its queries were read from.
    pub query_files: Vec<PathBuf>,
    pub options: Options,
    pub expectation: Expectation,
    pub difficulty: Option<String>,
    /// Set only if there are several.
    pub system: Option<String>,
    pub had_fence: bool,
    /// Whether its file of predictions lacks it.
    pub is_missing: bool,
    /// Whether it is an answer to a benchmark, whose official scores are then looked into.
    pub is_audited: bool,
}

/// An entry that could not be checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BadLine {
    /// Its line in a cases file, from 1. In an audit, its position from 1, counted on through the systems.
    pub line: usize,
    /// Its case's name, if that could be read.
    pub case_id: Option<String>,
    /// What is wrong with it.
    pub message: String,
}

/// What holds for every entry that does not set its own.
#[derive(Clone, Debug, Default)]
pub struct Defaults {
    pub databases: Databases,
    pub rules: Rulebook,
    pub options: Options,
}

impl Defaults {
    pub fn origin(&self, question: &Question) -> std::result::Result<Origin, String> {
        self.databases.origin(question.db_id.as_deref(), self.options.engine)
    }

    pub fn rules_for(&self, question: &Question) -> Parsed<Rules> {
        let name = question.db_id.clone().or_else(|| self.origin(question).ok()?.name());
        self.rules.rules(name.as_deref(), &question.rule_files)
    }

    /// Fails at once on what would fail every case.
    pub fn vet(&self) -> Result<()> {
        self.rules.vet().and_then(|()| self.databases.vet(&self.rules.common, &self.options))
    }

    /// The databases and the rules that these questions read.
    pub fn files_for(&self, questions: &[Question]) -> Vec<PathBuf> {
        let origins = questions.iter().filter_map(|own| self.origin(own).ok()).unique().collect_vec();
        let rules = questions.iter().filter_map(|own| self.rules_for(own).ok()).collect_vec();
        origins
            .iter()
            .flat_map(Origin::paths)
            .chain(rules.iter().flat_map(Rules::files))
            .unique()
            .map(Path::to_owned)
            .collect()
    }

    /// Fails if a denied column is in none of the questions' databases.
    pub fn check_denied(&self, questions: &[Question]) -> Result<()> {
        let ids = questions.iter().map(|question| question.db_id.as_deref()).unique();
        let origins =
            ids.filter_map(|id| self.databases.origin(id, self.options.engine).ok()).unique().collect_vec();
        check_denied(&self.options.deny, origins.iter().map(|origin| (origin, &self.options)))
    }
}

pub fn check_denied<'a>(
    names: &[String],
    origins: impl Iterator<Item = (&'a Origin, &'a Options)> + Clone,
) -> Result<()> {
    Denied::check_names(names, |name| {
        origins
            .clone()
            .any(|(origin, options)| origin.open(options).is_ok_and(|database| database.has_column(name)))
    })
}

impl Entry {
    /// All that it reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.case
            .rules
            .files()
            .chain(self.query_files.iter().map(PathBuf::as_path))
            .chain(self.origin.paths())
    }
}

impl Expectation {
    pub fn applied_to(&self, options: Options) -> Options {
        let ordering = Ordering::stated(self.ordered);
        let condition_cols = self.columns.first().copied().or(options.condition_cols);
        Options { ordering: ordering.or(options.ordering), condition_cols, ..options }
    }
}

/// Each file's name without its ending, or its whole path if that is needed to tell them apart.
fn system_names(files: &[impl AsRef<Path>]) -> Vec<Option<String>> {
    let stems = files
        .iter()
        .map(|file| file.as_ref().file_stem().unwrap_or_default().to_string_lossy().into_owned())
        .collect_vec();
    let paths = files.iter().map(|file| file.as_ref().display().to_string()).collect_vec();
    let numbered = paths.iter().enumerate().map(|(at, path)| format!("{path} ({})", at + 1)).collect();
    let names =
        [stems, paths, numbered].into_iter().find(|names| names.iter().all_unique()).unwrap_or_default();
    names.into_iter().map(|name| (files.len() > 1).then_some(name)).collect()
}

pub fn read_audit(
    questions: &[Question],
    files: &[impl AsRef<Path>],
    reading: &Reading,
    defaults: &Defaults,
) -> Result<(Vec<Entry>, Vec<BadLine>)> {
    let (mut entries, mut bad_lines, mut line) = (Vec::new(), Vec::new(), 0);
    for (file, system) in files.iter().zip(system_names(files)) {
        for (question, prediction) in
            questions.iter().zip(read_predictions(file.as_ref(), questions, reading)?)
        {
            line += 1;
            let id = question.id.to_string();
            match question
                .sql
                .clone()
                .and_then(|gold| Ok((gold, defaults.origin(question)?, defaults.rules_for(question)?)))
            {
                Err(message) => bad_lines.push(BadLine { line, case_id: Some(id), message }),
                Ok((gold, origin, rules)) => {
                    let mut case = Case::new(gold, prediction.sql).id(id).rules(rules);
                    (case.question, case.db_id) = (question.text.clone(), question.db_id.clone());
                    case.metadata.extend(
                        question.evidence.clone().map(|evidence| ("evidence".to_owned(), evidence.into())),
                    );
                    let (expectation, difficulty) =
                        (question.expectation.clone(), question.difficulty.clone());
                    let options = expectation.applied_to(defaults.options.clone().for_an_audit());
                    entries.push(Entry {
                        line,
                        case,
                        origin,
                        query_files: Vec::new(),
                        options,
                        expectation,
                        difficulty,
                        system: system.clone(),
                        had_fence: prediction.had_fence,
                        is_missing: prediction.is_missing,
                        is_audited: true,
                    });
                }
            }
        }
    }
    Ok((entries, bad_lines))
}
