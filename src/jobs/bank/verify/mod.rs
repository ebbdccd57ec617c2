//! Checks a folder of banks or evidence against its manifest and the seven integrity rules.

mod evidence;

use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::export;
use super::judge::differing;
use super::mistakes::{self, GoldMistakes, MISTAKES_FILE};
use super::validity::objections;
use crate::support::json_names::display_as_in_json;

use crate::check::evidence::SCHEMA_VERSION;
use crate::check::options::Options;
use crate::data::compare::Comparison;
use crate::jobs::dataset::manifest::{Counts, Engine, FolderKind, MANIFEST, Sealed};
use crate::jobs::dataset::{Bank, BankDatabase, Parsed, states_path};
use crate::support::error::Result;

/// In the order of their numbers, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IntegrityRule {
    /// Every file is listed with its hash, and can be read.
    Files = 1,
    /// The counts can be counted again from the files.
    Counts,
    /// What is refuted has a witness that replays on a valid state, and nothing else has one.
    Witnesses,
    /// What is preserved is refuted by no state, and is not called proved.
    Preserved,
    /// A model has the same digest in its runs, its evidence and the manifest.
    Digests,
    /// Each family has states and evidence, and a run and a record for each model.
    Coverage,
    /// The evidence pins the corpus, the bank and the engine that are here.
    Pins,
}

display_as_in_json!(IntegrityRule);

/// What `bank verify` found.
#[derive(Serialize, JsonSchema)]
pub struct Verification {
    /// The version of this format.
    pub schema_version: String,
    /// True if there is no violation.
    pub verified: bool,
    pub files: usize,
    pub witnesses_replayed: usize,
    pub violations: Vec<Violation>,
    /// What breaks no rule, but bears on how far the folder can be trusted.
    pub notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Violation {
    pub rule: IntegrityRule,
    pub message: String,
}

/// Only the limits are taken from `options`. Nothing in the folder is trusted.
pub fn verify(folder: &Path, options: &Options) -> Result<Verification> {
    let (files, witnesses_replayed, violations, notes) = Default::default();
    let schema_version = SCHEMA_VERSION.to_owned();
    let mut found =
        Verification { schema_version, verified: false, files, witnesses_replayed, violations, notes };
    if let Some(sealed) = found.readable(Sealed::read(folder)?) {
        found.folder(&sealed, options);
    }
    found.violations.sort_by_key(|violation| violation.rule);
    found.violations.dedup_by(|a, b| a.message == b.message);
    found.verified = found.violations.is_empty();
    Ok(found)
}

impl Verification {
    fn breaks(&mut self, rule: IntegrityRule, message: impl ToString) {
        self.violations.push(Violation { rule, message: message.to_string() });
    }

    fn readable<T>(&mut self, read: Parsed<T>) -> Option<T> {
        read.map_err(|cause| self.breaks(IntegrityRule::Files, cause)).ok()
    }

    fn folder(&mut self, sealed: &Sealed, options: &Options) -> Option<()> {
        let Sealed { manifest, files, unlisted } = sealed;
        self.files = manifest.files.len();
        let unlisted = unlisted.iter().map(|path| format!("{path} is not listed in {MANIFEST}"));
        sealed.damage().chain(unlisted).for_each(|cause| self.breaks(IntegrityRule::Files, cause));
        if manifest.engine != Engine::current() {
            let Engine { isitright, sqlite } = &manifest.engine;
            self.notes.push(format!(
                "it was written by isitright {isitright} with SQLite {sqlite}, and is replayed with others"
            ));
        }
        let is_foreign = |path: &&String| match manifest.kind {
            FolderKind::Export => !path.ends_with(".sqlite"),
            kind => kind.is_bank() && path.starts_with("evidence/"),
        };
        if let Some(path) = manifest.files.keys().find(is_foreign) {
            self.breaks(
                IntegrityRule::Files,
                format!("{path} has no place in a folder of the kind {}", manifest.kind),
            );
        }
        let counts = match manifest.kind {
            FolderKind::Export => export::counts(files),
            FolderKind::Evidence => self.evidence(sealed, options)?,
            FolderKind::FrozenBank | FolderKind::DistilledBank => {
                let bank = self.readable(Bank::of_files(files))?;
                let mut counts = self.bank(&bank, options);
                if manifest.kind == FolderKind::DistilledBank {
                    let golds: Vec<GoldMistakes> = self.readable(files.lines(MISTAKES_FILE))?;
                    self.mistakes(&bank, &golds, options);
                    counts.extend(mistakes::counts(&golds));
                }
                counts
            }
        };
        for name in counts.keys().chain(manifest.counts.keys()).unique() {
            let [stated, counted] = [&manifest.counts, &counts]
                .map(|counts| counts.get(name).map_or("none".to_owned(), usize::to_string));
            if stated != counted {
                self.breaks(
                    IntegrityRule::Counts,
                    format!("{MANIFEST} has {stated} for {name}, and the files have {counted}"),
                );
            }
        }
        Some(())
    }

    fn bank(&mut self, bank: &Bank, options: &Options) -> Counts {
        for BankDatabase { schema, states } in &bank.databases {
            let objections = objections(schema, states.iter().map(|state| &state.tables), options);
            let objections = self.readable(objections.map_err(|error| error.to_string())).unwrap_or_default();
            for (state, objection) in
                states.iter().zip(objections).filter_map(|(state, own)| Some((state, own?)))
            {
                let message =
                    format!("{}: {} is not valid: {objection}", states_path(&schema.db_id), state.id);
                self.breaks(IntegrityRule::Witnesses, message);
            }
        }
        bank.counts()
    }

    fn mistakes(&mut self, bank: &Bank, golds: &[GoldMistakes], options: &Options) {
        let refuted = golds.iter().flat_map(|gold| {
            gold.mistakes.iter().filter_map(move |mistake| {
                Some(((&gold.db_id, mistake.state.as_ref()?, &gold.now), (gold, mistake)))
            })
        });
        for ((db_id, state, now), mistakes) in
            refuted.into_group_map().into_iter().sorted_by_key(|(key, _)| *key)
        {
            let database = db_id.as_deref().and_then(|db_id| bank.database(db_id));
            let options = options.clone().now(now);
            let fresh = database
                .and_then(|database| database.schema.load(&database.state(state)?.tables, &options).ok());
            for (gold, mistake) in mistakes {
                let comparison = Comparison { order_compared: mistake.order_compared, ..gold.comparison };
                self.witnesses_replayed += 1;
                if fresh
                    .as_ref()
                    .and_then(|fresh| differing(fresh, [&gold.gold_sql, &mistake.sql], &comparison))
                    .is_none()
                {
                    let message =
                        format!("{MISTAKES_FILE}: {state} does not tell the gold from {}", mistake.sql);
                    self.breaks(IntegrityRule::Witnesses, message);
                }
            }
        }
    }
}
