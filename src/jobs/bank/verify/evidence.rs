//! The rules that only a folder of evidence can break.

use itertools::Itertools;
use serde_json::Value as Json;

use super::cross_check::First;
use super::{IntegrityRule, Verification};
use crate::check::options::Options;
use crate::data::state::Output;
use crate::data::value::Value;
use crate::jobs::bank::corpus::{Corpus, CorpusFile, Family};
use crate::jobs::bank::judge::Judge;
use crate::jobs::bank::records::{
    self, BANK_FOLDER, CAVEAT, EvidenceFile, EvidenceStatus, Record, SEARCHED, evidence_path,
};
use crate::jobs::bank::runs::{RunRecord, Runs};
use crate::jobs::bank::validity::objections;
use crate::jobs::dataset::manifest::{Counts, MANIFEST, Manifest, ModelId, Sealed};
use crate::jobs::dataset::{Bank, BankDatabase, BankSchema};
use crate::support::error::Result;

fn described(id: &ModelId) -> String {
    format!("{} (digest {})", id.model, id.model_digest.as_deref().unwrap_or("unknown"))
}

impl Verification {
    pub(super) fn evidence(
        &mut self,
        sealed: &Sealed,
        options: &Options,
        second: &Options,
    ) -> Option<Counts> {
        let files = &sealed.files;
        let texts = files.paths_in("corpus").map(|path| (path.to_owned(), files.0[path].clone())).collect();
        let corpus = self.readable(Corpus::of_texts(texts))?;
        let banked = files.inside(BANK_FOLDER);
        let bank = self.readable(Bank::of_files(&banked))?;
        let listed =
            self.readable(banked.json::<Manifest>(MANIFEST)).map(|own| own.files).unwrap_or_default();
        for (path, _) in listed.iter().filter(|(path, hash)| banked.hash_of(path).as_ref() != Some(hash)) {
            self.breaks(
                IntegrityRule::Files,
                format!("{BANK_FOLDER}/{path} is not as its bank's manifest lists it"),
            );
        }
        let runs = self.runs(sealed, &corpus);
        let evidence = files.paths_in("evidence").filter_map(|path| self.readable(files.json(path)));
        let evidence: Vec<EvidenceFile> = evidence.collect();
        for own in evidence.iter().filter(|own| !corpus.families().any(|(_, family)| family.id == own.family))
        {
            self.breaks(
                IntegrityRule::Coverage,
                format!("there is evidence for {}, which is not in the corpus", own.family),
            );
        }
        for (file, family) in corpus.families() {
            let path = evidence_path(&family.id);
            match (evidence.iter().find(|own| own.family == family.id), bank.database(&file.schema)) {
                (None, _) => {
                    self.breaks(IntegrityRule::Coverage, format!("the family {} has no {path}", family.id))
                }
                (_, None) => {
                    self.breaks(IntegrityRule::Coverage, format!("the family {} has no states", family.id))
                }
                (Some(own), Some(database)) => {
                    self.pins(sealed, file, family, own, &database.schema);
                    if let Err(error) = self.family(own, family, database, &runs, options) {
                        self.breaks(IntegrityRule::Witnesses, format!("{path} cannot be replayed: {error}"));
                    }
                }
            }
        }
        let counts = records::counts(corpus.families().count(), &runs, &evidence);
        let counts = self.bank(&bank, &sealed.manifest.engine, options).into_iter().chain(counts);
        let first = First { corpus: &corpus, bank: &bank, runs: &runs, evidence: &evidence };
        Some(counts.chain(self.cross_check(sealed, first, second).unwrap_or_default()).collect())
    }

    fn runs(&mut self, Sealed { manifest, files, .. }: &Sealed, corpus: &Corpus) -> Runs {
        let mut runs = Runs::new();
        for path in files.paths_in("runs") {
            if files
                .lines::<Json>(path)
                .is_ok_and(|lines| lines.iter().any(|line| line.get("model_digest").is_none()))
            {
                self.breaks(
                    IntegrityRule::Digests,
                    format!("{path} has a run without a model_digest, be it null"),
                );
            }
            for mut run in self.readable(files.lines::<RunRecord>(path)).unwrap_or_default() {
                run.ignores_tags = manifest.engine.isitright.starts_with("0.1.");
                let place = format!("{path} has a run for {}", run.family);
                if !corpus.families().any(|(_, family)| family.id == run.family) {
                    self.breaks(IntegrityRule::Coverage, format!("{place}, which is not in the corpus"));
                }
                if runs.entry(run.model_id()).or_default().insert(run.family.clone(), run).is_some() {
                    self.breaks(IntegrityRule::Coverage, format!("{place} twice"));
                }
            }
        }
        for id in runs.keys().chain(&manifest.models).unique() {
            if runs.contains_key(id) != manifest.models.contains(id) {
                self.breaks(
                    IntegrityRule::Digests,
                    format!("{} is not both in {MANIFEST} and in the runs", described(id)),
                );
            }
            if id.model_digest.is_none() {
                self.notes.push(format!(
                    "the digest of {} is not known, so only its name tells it from another",
                    id.model
                ));
            }
        }
        runs
    }

    fn pins(
        &mut self,
        sealed: &Sealed,
        file: &CorpusFile,
        family: &Family,
        own: &EvidenceFile,
        schema: &BankSchema,
    ) {
        let (files, protocol) = (&sealed.files, &own.protocol);
        let is_set_alike =
            (protocol.options.engine, &protocol.options.settings) == (schema.engine, &schema.settings);
        let pins = [
            ("corpus_sha256", files.hash_of(&file.path()).as_ref() == Some(&protocol.corpus_sha256)),
            (
                "state_bank_sha256",
                records::bank_pin(files, &file.schema).as_ref() == Some(&protocol.state_bank_sha256),
            ),
            ("engine", protocol.engine == sealed.manifest.engine),
            ("engine or setting in its options", is_set_alike || protocol.engine.server.is_none()),
            ("reference_sql", own.reference_sql == family.reference_sql),
            ("schema", own.schema == file.schema),
            ("intent", own.intent == family.intent),
            ("profile", own.profile == family.profile()),
            ("breaking_profile", own.breaking_profile == family.breaking_profile),
        ];
        for (name, _) in pins.into_iter().filter(|(_, is_current)| !is_current) {
            self.breaks(IntegrityRule::Pins, format!("{} has a stale {name}", evidence_path(&own.family)));
        }
    }

    fn family(
        &mut self,
        own: &EvidenceFile,
        family: &Family,
        database: &BankDatabase,
        runs: &Runs,
        limits: &Options,
    ) -> Result<()> {
        let path = evidence_path(&own.family);
        if own.caveat != CAVEAT {
            self.breaks(IntegrityRule::Preserved, format!("{path} does not say that preserved is no proof"));
        }
        let options = limits.clone().ordering(family.ordering());
        let judge = Judge::new(database, &own.reference_sql, &options)?;
        let stated =
            Judge::new(database, &own.reference_sql, &own.protocol.options.clone().with_limits_of(limits))?
                .comparison;
        if [own.protocol.comparison, stated] != [judge.comparison; 2] {
            self.breaks(IntegrityRule::Pins, format!("{path} has another comparison than its family's"));
        }
        self.records(&path, &own.family, &own.evidence, &judge, runs, &|run| judge.record(run))
    }

    /// One engine's records of one family, which errors call `place`. `again` makes a record anew.
    pub(super) fn records(
        &mut self,
        place: &str,
        family: &str,
        records: &[Record],
        judge: &Judge<'_>,
        runs: &Runs,
        again: &dyn Fn(&RunRecord) -> Result<Record>,
    ) -> Result<()> {
        for record in records.iter().filter(|record| !runs.contains_key(&record.model_id())) {
            self.breaks(
                IntegrityRule::Digests,
                format!("{place} names {}, which has no runs", described(&record.model_id())),
            );
        }
        for (id, runs) in runs {
            let place = format!("{place}, {}", id.model);
            let records = records.iter().filter(|record| record.model_id() == *id);
            match (runs.get(family), records.exactly_one()) {
                (None, _) => {
                    self.breaks(IntegrityRule::Coverage, format!("{} has no run for {family}", described(id)))
                }
                (_, Err(_)) => {
                    self.breaks(IntegrityRule::Coverage, format!("{place}: there is not exactly one record"))
                }
                (Some(run), Ok(record)) => {
                    let fault = self
                        .witness_fault(judge, record)?
                        .map(|fault| (IntegrityRule::Witnesses, fault.to_owned()));
                    let faults = fault.into_iter().chain(departure(record, &again(run)?));
                    faults.for_each(|(rule, fault)| self.breaks(rule, format!("{place}: {fault}")));
                }
            }
        }
        Ok(())
    }

    fn witness_fault(&mut self, judge: &Judge<'_>, record: &Record) -> Result<Option<&'static str>> {
        let database = judge.bank;
        let witness = match (&record.witness, record.status == EvidenceStatus::Refuted) {
            (None, false) if record.refuting_states.is_empty() => return Ok(None),
            (_, false) => return Ok(Some("it is not refuted, and yet has refuting states or a witness")),
            (Some(witness), true) if record.refuting_states.contains(&witness.state) => witness,
            _ => return Ok(Some("it is refuted, but has no witness among its refuting states")),
        };
        let tables = database.state(&witness.state).map(|state| &state.tables).or(witness.tables.as_ref());
        let Some(tables) = tables else { return Ok(Some("its witness is not a state of the bank")) };
        if witness.tables.is_some()
            && objections(&database.schema, [tables].into_iter(), judge.options)?[0].is_some()
        {
            return Ok(Some("its witness is not a valid state"));
        }
        self.witnesses_replayed += 1;
        let queries = [judge.reference, record.candidate_sql.as_deref().unwrap_or("")];
        let again = judge.replayed(queries, tables)?;
        if again.is_some() && witness.interface_equal != judge.have_one_interface(queries) {
            return Ok(Some("its interface_equal is not so"));
        }
        let as_output = |rows: &Vec<Vec<Value>>| {
            Output::from_rows(rows.first().map_or(1, Vec::len), rows.iter().map(Vec::as_slice))
        };
        let rows = [&witness.reference_rows, &witness.candidate_rows];
        let is_regular = rows.iter().all(|rows| rows.iter().map(Vec::len).all_equal());
        let replays = is_regular && again.is_some_and(|again| judge.is_repeat(&rows.map(as_output), &again));
        Ok((!replays).then_some("its witness does not replay"))
    }
}

/// How a record departs from what the bank makes of its run now. The search only ever goes on from `preserved`.
fn departure(record: &Record, again: &Record) -> Option<(IntegrityRule, String)> {
    let is_searched = record.searched_states > 0 && again.status == EvidenceStatus::Preserved;
    let status = format!("it is {}, and the bank gives {}", record.status, again.status);
    match record.status {
        _ if record.candidate_sql != again.candidate_sql => {
            Some((IntegrityRule::Coverage, "its candidate is not that of its run".to_owned()))
        }
        EvidenceStatus::Preserved if record.reason.is_some() => {
            Some((IntegrityRule::Preserved, "it claims more than its status".to_owned()))
        }
        EvidenceStatus::Preserved if again.status != record.status => {
            Some((IntegrityRule::Preserved, status))
        }
        _ if record.checks != again.checks => Some((
            IntegrityRule::Counts,
            format!("it has {} checks, and the bank gives {}", record.checks, again.checks),
        )),
        _ if again.tie_states != record.tie_states => {
            Some((IntegrityRule::Witnesses, "other states tie it".to_owned()))
        }
        EvidenceStatus::Error if is_searched => None,
        EvidenceStatus::Refuted if is_searched && record.refuting_states == [SEARCHED] => None,
        _ if again.status != record.status => Some((IntegrityRule::Witnesses, status)),
        _ if again.refuting_states != record.refuting_states => {
            Some((IntegrityRule::Witnesses, "other states refute it".to_owned()))
        }
        _ => None,
    }
}
