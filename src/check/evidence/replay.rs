//! Rebuilds a fixture in a private database and checks it against its report.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::effects::Effects;
use super::report::{CaseReport, QueryOutput, SCHEMA_VERSION};
use crate::check::options::Options;
use crate::check::search::Side;
use crate::check::writes::Writes;
use crate::data::compare::{Compare, Comparison};
use crate::data::schema::Table;
use crate::data::state::{Output, TableRows};
use crate::data::value::Value;
use crate::engine::{self, Source};
use crate::sql::parameters::{Bound, Mark};
use crate::support::error::{Error, Result};
use crate::support::text_file;
use crate::support::worker;

/// Whether a fixture still shows what its report says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Replay {
    /// True if there is no mismatch.
    pub reproduced: bool,
    /// Each way in which the fixture departs from the report.
    pub mismatches: Vec<String>,
}

/// Replays a `case_report.json` with the fixture that it names, or with another.
///
/// It needs no source database. Both files are untrusted.
pub fn replay(report: impl AsRef<Path>, fixture: Option<&Path>) -> Result<Replay> {
    let report = report.as_ref();
    worker::deep(|| replay_within(report, fixture, &Options::default())).map(|(_, replay)| replay)
}

/// Takes only the limits and the server from `options`.
pub fn replay_within(path: &Path, fixture: Option<&Path>, options: &Options) -> Result<(CaseReport, Replay)> {
    let report = read_report(path)?;
    let Some(named) = &report.fixture else {
        return Err(Error::input(
            path.display(),
            format!("there is nothing to replay: the status is {}", report.status),
        ));
    };
    let fixture = fixture.map_or_else(|| beside(path, named), |given| Ok(given.to_owned()))?;
    let limits =
        options.clone().now(&report.now).limits().map_err(|error| Error::input(path.display(), error))?;
    let (kind, settings) =
        report.engine.clone().map(|engine| (engine.name, engine.settings)).unwrap_or_default();
    let options = Options { engine: kind, settings, ..options.clone() };
    let mut fixtures = vec![(fixture, options.setup())];
    if let Some(engine) = &report.candidate_engine {
        let lacking = || Error::input(path.display(), "it has a candidate_engine and no candidate_fixture");
        let named = report.candidate_fixture.as_ref().ok_or_else(lacking)?;
        fixtures
            .push((beside(path, named)?, options.for_candidate(kind, engine.name, &engine.settings).setup()));
    }
    let (_servers, mut loaded, mut script) = (engine::keep_servers(), Vec::new(), String::new());
    for (fixture, setup) in &fixtures {
        script = Source::read_script(fixture, setup.kind)?;
        // A server that cannot be started says nothing about the fixture.
        Source::reach(setup, limits)?;
        loaded.push(Source::from_script(&fixture.display().to_string(), &script, setup, limits));
    }
    let mismatches = match loaded.into_iter().collect::<Result<Vec<_>>>() {
        Ok(fresh) => mismatches(&report, &fresh, &script),
        Err(error) => vec![format!("the fixture does not load: {error}")],
    };
    Ok((report, Replay { reproduced: mismatches.is_empty(), mismatches }))
}

fn read_report(path: &Path) -> Result<CaseReport> {
    let bad = |cause: String| Error::input(path.display(), cause);
    let document: serde_json::Value = serde_json::from_str(&text_file::read(path)?)
        .map_err(|error| bad(format!("not valid JSON: {error}")))?;
    if document.get("cases").is_some() {
        return Err(bad(
            "this is a suite's report; replay a case_report.json from its cases folder".to_owned()
        ));
    }
    if let Some(version) = document["schema_version"].as_str().filter(|&version| version != SCHEMA_VERSION) {
        return Err(bad(format!(
            "its format is version {version}, and this isitright reads {SCHEMA_VERSION}"
        )));
    }
    serde_json::from_value(document).map_err(|error| bad(format!("not a case report: {error}")))
}

fn beside(report: &Path, fixture: &str) -> Result<PathBuf> {
    text_file::beside(report, fixture).ok_or_else(|| {
        let cause = format!("its fixture, {fixture}, lies outside its folder; name the file with --fixture");
        Error::input(report.display(), cause)
    })
}

/// With the report's value for each parameter.
fn bound(report: &CaseReport, side: Side, source: &Source) -> String {
    let sql = if side == Side::Reference { &report.reference_sql } else { &report.candidate_sql };
    let value_of = |mark: &Mark| {
        let named = report
            .parameters
            .iter()
            .filter(|own| own.name == mark.name && own.side.is_none_or(|own| own == side));
        named.max_by_key(|own| own.side.is_some()).map_or(Value::Null, |own| own.value.clone())
    };
    let marks = if report.parameters.is_empty() { Vec::new() } else { source.marks(sql) };
    Bound::new(source.dialect(), sql, &marks, value_of).sql
}

/// `fresh` has the candidate's own database last, if there is one. `script` built the last.
fn mismatches(report: &CaseReport, fresh: &[Source], script: &str) -> Vec<String> {
    let empty = report.empty_tables.iter().filter(|name| report.witness.iter().all(|own| own.name != **name));
    let empty = empty.map(|name| TableRows { name: name.clone(), columns: Vec::new(), rows: Vec::new() });
    let shown = report.witness.iter().cloned().chain(empty).collect_vec();
    let witnesses = fresh.iter().zip([&shown, &report.candidate_witness]);
    let of_rows =
        witnesses.flat_map(|(own, tables)| tables.iter().filter_map(|table| other_rows(own, table)));
    let sources = [&fresh[0], fresh.get(1).unwrap_or(&fresh[0])];
    let texts = Side::BOTH.map(|side| bound(report, side, sources[side as usize]));
    let of_results = match report.reference_tables.as_ref().and_then(|_| Writes::vet(sources[1], &texts, &[]))
    {
        Some(Ok(writes)) => of_writes(report, sources[1], script, &writes),
        Some(Err(error)) => vec![format!("the writes cannot be run: {}", error.failure)],
        None => of_queries(report, sources, &texts),
    };
    of_rows.chain(of_results).collect()
}

fn of_writes(report: &CaseReport, fresh: &Source, script: &str, writes: &Writes) -> Vec<String> {
    let tables = writes.changeable.iter().unique().filter_map(|name| fresh.table(name)?.ok());
    let (tables, comparison) =
        (tables.filter(|own| own.takes_rows()).collect(), report.comparison.for_writes());
    match Effects::on(fresh, script, tables, (writes.texts(), &writes.shadows), comparison, fresh.limits()) {
        Ok(effects) => {
            let are_same =
                effects.are_same && comparison.same_names(&writes.returned[0], &writes.returned[1]);
            [
                effects.mismatches(report),
                Vec::from_iter(are_same.then(|| "the two writes do not differ".to_owned())),
            ]
            .concat()
        }
        Err(failure) => vec![format!("the fixture does not load: {failure}")],
    }
}

fn of_queries(report: &CaseReport, sources: [&Source; 2], texts: &[String; 2]) -> Vec<String> {
    let in_place = Comparison { any_column_order: false, rule: Compare::Strict, ..report.comparison.whole() };
    let recorded = [report.reference_output.as_ref(), report.candidate_output.as_ref()];
    let (mut mismatches, mut outputs, mut names) = (Vec::new(), Vec::new(), Vec::<Vec<String>>::new());
    for (side, own, sql, recorded) in itertools::izip!(Side::BOTH, sources, texts, recorded) {
        let vetted = own.vet(&report.comparison.rule.edited(sql, side == Side::Candidate));
        names.extend(vetted.iter().map(|vetted| vetted.columns.clone()));
        let result = vetted.and_then(|vetted| own.query(&vetted.sql));
        let failed =
            report.error.as_ref().filter(|error| error.side == Some(side)).map(|error| error.category);
        let is_as_recorded = |output: &Output, recorded: &QueryOutput| {
            in_place.same(output, &recorded.to_output())
                && names.last().is_some_and(|names| in_place.same_names(names, &recorded.columns))
        };
        match (result, recorded) {
            (Ok(output), Some(recorded)) if is_as_recorded(&output, recorded) => outputs.push(output),
            (Ok(_), _) => mismatches.push(format!("the {side} does not return its recorded output")),
            (Err(failure), None) if failed == Some(failure.category) => {}
            (Err(failure), _) => mismatches.push(format!("the {side} fails: {failure}")),
        }
    }
    if matches!(&outputs[..], [reference, candidate] if report.comparison.same(reference, candidate))
        && report.comparison.same_names(&names[0], &names[1])
    {
        mismatches.push("the two outputs do not differ".to_owned());
    }
    mismatches
}

fn other_rows(fresh: &Source, table: &TableRows) -> Option<String> {
    let is_same = |found: Output| {
        let recorded = table.to_output();
        found.len() == table.rows.len()
            && (table.columns.is_empty()
                || crate::data::compare::sorted(&found) == crate::data::compare::sorted(&recorded))
    };
    let listing =
        |own: Arc<Table>| fresh.dialect().select_all(&own, table.columns.iter().map(String::as_str));
    let found = fresh.table(&table.name).and_then(|own| fresh.vet_and_run(&listing(own.ok()?)).ok());
    (!found.is_some_and(is_same)).then(|| format!("the table {} does not hold its recorded rows", table.name))
}
