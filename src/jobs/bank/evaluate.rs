//! Tries each model's answer for each family on every state of the bank.

use itertools::Itertools;

use super::corpus::{Corpus, CorpusFile, Family};
use super::judge::{Judge, words};
use super::records::{self, BANK_FOLDER, CAVEAT, EvidenceFile, EvidenceStatus, Protocol};
use super::runs::{self, RunRecord, Runs};
use super::validity::objections;
use crate::check::{Database, setup};

use crate::check::evidence::SCHEMA_VERSION;
use crate::check::options::Options;
use crate::check::rules::Rules;
use crate::jobs::batch;
use crate::jobs::dataset::manifest::{Engine, Files, FolderKind, Sealed};
use crate::jobs::dataset::{Bank, BankDatabase, BankSchema};
use crate::sql::tokens;
use crate::support::error::{Error, Result};

pub struct Evaluation<'a> {
    pub corpus: &'a Corpus,
    pub runs: &'a Runs,
    pub bank: &'a Sealed,
    pub options: &'a Options,
    /// Whether the search goes on where the bank found nothing.
    pub searches: bool,
}

/// The folder holds its inputs too, so that it can be verified by itself.
pub fn evaluate(
    evaluation: &Evaluation<'_>,
    jobs: usize,
    on_family: &(dyn Fn() + Sync),
) -> Result<(Sealed, Vec<EvidenceFile>)> {
    let Evaluation { corpus, runs, .. } = *evaluation;
    let bank = Bank::of_files(&evaluation.bank.files).map_err(|cause| Error::input("the bank", cause))?;
    let mut files = corpus.texts.clone();
    files.0.extend(
        evaluation.bank.files.0.iter().map(|(path, bytes)| (format!("{BANK_FOLDER}/{path}"), bytes.clone())),
    );
    runs::add_to(&mut files, runs)?;
    let mut families = Vec::new();
    for (name, file) in &corpus.files {
        let database = states_for(name, file, &bank, evaluation.options)?;
        families.extend(file.families.iter().map(|family| (file, family, database)));
    }
    let work = |(): &mut (), &(file, family, database): &_| evaluation.family(file, family, database, &files);
    let evidence = batch::run(&families, jobs, work, &batch::counting(on_family))?;
    let evidence: Vec<EvidenceFile> = evidence.into_iter().try_collect()?;
    evidence.iter().try_for_each(|file| files.add_json(records::evidence_path(&file.family), file))?;
    let counts = bank.counts().into_iter().chain(records::counts(families.len(), runs, &evidence)).collect();
    Ok((files.sealed(FolderKind::Evidence, counts, runs.keys().cloned().collect())?, evidence))
}

fn states_for<'b>(
    name: &str,
    file: &CorpusFile,
    bank: &'b Bank,
    options: &Options,
) -> Result<&'b BankDatabase> {
    let missing = || Error::input(name, format!("the bank has no states for its schema, {}", file.schema));
    let database = bank.database(&file.schema).ok_or_else(missing)?;
    let faults = objections(&database.schema, database.states.iter().map(|state| &state.tables), options)?;
    if let Some((state, fault)) =
        database.states.iter().zip(faults).find_map(|(state, own)| Some((state, own?)))
    {
        return Err(Error::input(
            "the bank",
            format!("the state {} of {} is not valid: {fault}", state.id, file.schema),
        ));
    }
    if let Some(script) = file.script() {
        let (declared, rules) = (
            Database::from_script_with(name, &script, &database.schema.on_its_engine(options))?,
            Rules::new(),
        );
        let own = BankSchema::new(&file.schema, &setup::whole_database(&declared.source(), &rules, options)?)
            .definitions;
        let [own, banked] = [&own, &database.schema.definitions].map(|script| {
            tokens::statements(script).map(|statement| words(statement.text)).sorted().collect_vec()
        });
        if own != banked {
            return Err(Error::input(name, format!("its ddl is not that of {} in the bank", file.schema)));
        }
    }
    Ok(database)
}

impl Evaluation<'_> {
    fn family(
        &self,
        file: &CorpusFile,
        family: &Family,
        states: &BankDatabase,
        files: &Files,
    ) -> Result<EvidenceFile> {
        let options = self.options.clone().ordering(family.ordering());
        let judge = Judge::new(states, &family.reference_sql, &options)?;
        let record = |run: &RunRecord| {
            let record = judge.record(run)?;
            if self.searches && record.status == EvidenceStatus::Preserved {
                judge.searched(record)
            } else {
                Ok(record)
            }
        };
        let evidence =
            self.runs.values().filter_map(|runs| runs.get(&family.id)).map(record).try_collect()?;
        Ok(EvidenceFile {
            schema_version: SCHEMA_VERSION.to_owned(),
            family: family.id.clone(),
            schema: file.schema.clone(),
            reference_sql: family.reference_sql.clone(),
            intent: family.intent.clone(),
            profile: family.profile(),
            breaking_profile: family.breaking_profile.clone(),
            caveat: CAVEAT.to_owned(),
            protocol: Protocol {
                engine: Engine::current(),
                corpus_sha256: files.hash_of(&file.path()).unwrap_or_default(),
                state_bank_sha256: records::bank_pin(files, &file.schema).unwrap_or_default(),
                comparison: judge.comparison,
                options: options.clone(),
                searched: self.searches,
            },
            evidence,
        })
    }
}
