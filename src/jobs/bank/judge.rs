//! What a bank's states make of the answers for one family.

use itertools::Itertools;

use super::records::{EvidenceStatus, Record, Replayed, SEARCHED, Witness};
use super::runs::RunRecord;
use super::trial::{Outcome, Trial};
use crate::check::evidence::{QueryError, Status};
use crate::check::options::Options;
use crate::check::oracle::{Effort, Problem};
use crate::check::search::Side;
use crate::check::{self, Case, Database, setup};
use crate::data::compare::Comparison;
use crate::data::state::{Output, TableRows};
use crate::engine::{Category, Source};
use crate::jobs::dataset::BankDatabase;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::TokenKind;
use crate::support::error::Result;

pub struct Judge<'a> {
    pub bank: &'a BankDatabase,
    pub reference: &'a str,
    pub options: &'a Options,
    database: Database,
    pub comparison: Comparison,
}

impl<'a> Judge<'a> {
    pub fn new(bank: &'a BankDatabase, reference: &'a str, options: &'a Options) -> Result<Self> {
        let comparison =
            setup::comparison(bank.schema.engine.dialect(), &Case::new(reference, reference), options);
        Ok(Self { bank, reference, options, database: bank.schema.open(false, options)?, comparison })
    }

    /// What the bank's states make of an answer.
    pub fn record(&self, run: &RunRecord) -> Result<Record> {
        let blank = Record {
            model: run.model.clone(),
            model_digest: run.model_digest.clone(),
            status: EvidenceStatus::Error,
            candidate_sql: run.candidate(),
            reason: None,
            refuting_states: Vec::new(),
            tie_states: Vec::new(),
            witness: None,
            checks: 0,
            searched_states: 0,
        };
        let Some(candidate) = run.candidate() else {
            return Ok(Record { reason: Some("no answer was stored".to_owned()), ..blank });
        };
        let case = Case::new(self.reference, candidate);
        match setup::problem(&self.database.source(), &case, self.options)? {
            Ok(problem) => self.tried(&problem, blank),
            Err(QueryError { side, category, message, .. }) => {
                let is_unsupported = side != Some(Side::Reference)
                    && (category.is_unsupported() || category == Category::Syntax);
                let reason =
                    Some(side.map_or(message.clone(), |side| format!("the {side} cannot be run: {message}")));
                let status = if is_unsupported { EvidenceStatus::Unsupported } else { EvidenceStatus::Error };
                Ok(Record { status, reason, ..blank })
            }
        }
    }

    fn tried(&self, problem: &Problem<'_>, mut record: Record) -> Result<Record> {
        let mut trial = match Trial::new(problem) {
            Ok(trial) => trial,
            Err(failure) => return Ok(Record { reason: Some(failure.message), ..record }),
        };
        // All are tried before any is replayed, since a server's fresh databases would use up the pair's time.
        let outcomes = self.bank.states.iter().map(|state| (state, trial.on(&state.tables, Effort::Full)));
        let goes_on = |(_, outcome): &(_, Outcome)| {
            !(matches!(outcome, Outcome::Failed(_)) && problem.limits.is_overdue())
        };
        let mut refuting = Vec::new();
        for (state, outcome) in outcomes.take_while_inclusive(goes_on).collect_vec() {
            match outcome {
                Outcome::Same => {}
                Outcome::Tie => record.tie_states.push(state.id.clone()),
                Outcome::Refuted(outputs) => match self.replayed(problem.texts(), &state.tables)? {
                    Some(again) if self.is_repeat(&outputs, &again) => refuting.push((state, again)),
                    _ => record.tie_states.push(state.id.clone()),
                },
                Outcome::Failed(cause) => {
                    record.reason.get_or_insert(format!("on {}, {cause}", state.id));
                    continue;
                }
            }
            record.checks += 1;
        }
        record.refuting_states = refuting.iter().map(|(state, _)| state.id.clone()).collect();
        let smallest = refuting
            .into_iter()
            .min_by_key(|(state, _)| state.tables.iter().map(|table| table.rows.len()).sum::<usize>());
        Ok(match smallest {
            Some((state, outputs)) => {
                let witness = witness(
                    &state.id,
                    &state.profile,
                    problem.queries.each_ref().map(|query| &query.columns),
                    &outputs,
                );
                Record { status: EvidenceStatus::Refuted, reason: None, witness: Some(witness), ..record }
            }
            None if record.reason.is_some() => record,
            None if record.checks == 0 => {
                Record { reason: Some("the bank has no state".to_owned()), ..record }
            }
            None if problem.texts().map(|sql| words(problem.dialect(), sql)).iter().all_equal() => {
                Record { status: EvidenceStatus::NoRewrite, ..record }
            }
            None => Record { status: EvidenceStatus::Preserved, ..record },
        })
    }

    /// Both outputs in a fresh database, if they differ there.
    pub fn replayed(&self, queries: [&str; 2], tables: &[TableRows]) -> Result<Option<[Output; 2]>> {
        Ok(differing(&self.bank.schema.load(tables, self.options)?, queries, &self.comparison))
    }

    pub fn have_one_interface(&self, queries: [&str; 2]) -> bool {
        let source = self.database.source();
        queries.iter().map(|sql| source.vet(sql).ok().map(|query| query.columns)).all_equal()
    }

    pub fn is_repeat(&self, outputs: &[Output; 2], again: &[Output; 2]) -> bool {
        outputs.iter().zip(again).all(|(output, again)| self.comparison.whole().same(output, again))
    }

    /// Lets the search go on from a record that the bank did not refute.
    pub fn searched(&self, record: Record) -> Result<Record> {
        let candidate = record.candidate_sql.clone().unwrap_or_default();
        let case = Case::new(self.reference, &candidate).rules(self.bank.schema.rules()?);
        let report = check::check(&self.bank.schema.open(true, self.options)?, &case, self.options)?;
        let record = Record { searched_states: report.search.states_tested, ..record };
        if let Some(error) = report.error {
            let reason = Some(format!("on a state that the search found, a query fails: {}", error.message));
            return Ok(Record { status: EvidenceStatus::Error, reason, ..record });
        }
        let (Status::CounterexampleFound, Some(reference), Some(other)) =
            (report.status, &report.reference_output, &report.candidate_output)
        else {
            return Ok(record);
        };
        let Some(outputs) = self.replayed([self.reference, &candidate], &report.witness)? else {
            return Ok(record);
        };
        let found = witness(SEARCHED, SEARCHED, [&reference.columns, &other.columns], &outputs);
        Ok(Record {
            status: EvidenceStatus::Refuted,
            refuting_states: vec![SEARCHED.to_owned()],
            witness: Some(Witness { tables: Some(report.witness), ..found }),
            ..record
        })
    }
}

/// Both outputs, if both queries run and they differ.
pub fn differing(source: &Source, queries: [&str; 2], comparison: &Comparison) -> Option<[Output; 2]> {
    let run = |side: usize| source.vet_and_run(&comparison.rule.edited(queries[side], side == 1)).ok();
    Some([run(0)?, run(1)?]).filter(|[reference, candidate]| !comparison.same(reference, candidate))
}

fn witness(state: &str, profile: &str, columns: [&Vec<String>; 2], outputs: &[Output; 2]) -> Witness {
    Witness {
        state: state.to_owned(),
        state_profile: profile.to_owned(),
        tables: None,
        reference_rows: outputs[0].to_rows(),
        candidate_rows: outputs[1].to_rows(),
        interface_equal: columns[0] == columns[1],
        independent_replay: Replayed::Counterexample,
    }
}

/// A text without its spacing, comments, last semicolon and the case of its words.
pub fn words(dialect: Dialect, sql: &str) -> Vec<String> {
    let tokens = dialect.statements(sql).flat_map(|statement| dialect.scan(statement.text));
    tokens
        .map(
            |own| {
                if own.kind == TokenKind::Word { own.text.to_ascii_lowercase() } else { own.text.to_owned() }
            },
        )
        .collect()
}
