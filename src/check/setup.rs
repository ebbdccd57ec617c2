//! Before any state is tried: vets the queries and the rules, and works out which tables they need.

use std::ops::Range;

use itertools::Itertools;

use super::triggers::Triggers;
use super::writes::{Refusal, Writes};
use super::{Case, port};
use crate::check::evidence::{Attribution, CaseReport, QueryError, SCHEMA_VERSION, Status};
use crate::check::options::Options;
use crate::check::oracle::Problem;
use crate::check::rules::{Constraints, Informed, Rules, VettedAssertion};
use crate::check::search::{SearchSummary, Side};
use crate::data::compare::{Compare, Comparison};
use crate::data::schema::Scope;
use crate::engine::{Category, Denied, EngineKind, Failure, Source, Vetted};
use crate::sql::closure::{Catalog, Needs};
use crate::sql::dialect::Dialect;
use crate::sql::query::variants;
use crate::sql::tokens;
use crate::support::error::{Error, Result};

fn sorted(dialects: [Dialect; 2], case: &Case) -> [bool; 2] {
    [0, 1].map(|side| variants::is_sorted(dialects[side], &case.queries[side]))
}

/// The reason after `CANNOT ANSWER`, which may stand in a SQL comment if nothing else does.
pub fn abstention(candidate: &str) -> Option<&str> {
    const WORDS: &str = "CANNOT ANSWER";
    let text = candidate.trim();
    let text =
        text.strip_prefix("--").filter(|_| tokens::scan(text).next().is_none()).unwrap_or(text).trim_start();
    let (words, reason) = text.split_at_checked(WORDS.len())?;
    (words.eq_ignore_ascii_case(WORDS) && !reason.starts_with(char::is_alphanumeric))
        .then(|| reason.trim_start_matches([':', ' ']).trim())
}

pub fn comparison(dialect: Dialect, case: &Case, options: &Options) -> Comparison {
    options.comparison(&case.queries[0], sorted([dialect; 2], case))
}

/// `source` is `None` if no query will run.
pub fn blank_report(source: Option<&Source>, case: &Case, options: &Options) -> Result<CaseReport> {
    let engine = source.map(|source| source.info());
    let kind = engine.as_ref().map_or(options.engine, |engine| engine.name);
    let candidate_engine = source.and_then(|source| Some(source.port.as_ref()?.info()));
    let kinds = [kind, candidate_engine.as_ref().map_or(kind, |engine| engine.name)];
    Ok(CaseReport {
        schema_version: SCHEMA_VERSION.to_owned(),
        case_id: case.id.clone(),
        headline: String::new(),
        status: Status::Inconclusive,
        realism: None,
        needs: Vec::new(),
        validity: None,
        attribution: Attribution::Undetermined,
        question: case.question.clone(),
        db_id: case.db_id.clone(),
        reference_sql: case.queries[0].clone(),
        candidate_sql: case.queries[1].clone(),
        difference: None,
        witness: Vec::new(),
        parameters: Vec::new(),
        empty_tables: Vec::new(),
        reference_output: None,
        candidate_output: None,
        reference_tables: None,
        candidate_tables: None,
        ties: None,
        minimization_complete: None,
        fixture: None,
        error: None,
        abstention: abstention(&case.queries[1]).map(str::to_owned),
        original_state: Default::default(),
        search: SearchSummary { seed: options.seed, max_states: options.max_states, ..Default::default() },
        comparison: options.comparison(&case.queries[0], sorted(kinds.map(EngineKind::dialect), case)),
        now: options.instant()?.to_string(),
        sqlite_version: kinds
            .map(EngineKind::built_in_version)
            .into_iter()
            .max()
            .unwrap_or_default()
            .to_owned(),
        engine,
        candidate_engine,
        candidate_witness: Vec::new(),
        candidate_fixture: None,
        candidate_fixture_sql: None,
        warnings: Vec::new(),
        metadata: case.metadata.clone(),
        timing: Default::default(),
        fixture_sql: None,
    })
}

/// The inner error is a query's, and belongs in the report.
pub type Posed<'a> = Result<std::result::Result<Problem<'a>, QueryError>>;

/// For two queries. A write is refused.
pub fn problem<'a>(source: &'a Source, case: &'a Case, options: &Options) -> Posed<'a> {
    posed(source, case, options, false)
}

/// For two queries or two writes.
pub fn problem_of_statements<'a>(source: &'a Source, case: &'a Case, options: &Options) -> Posed<'a> {
    posed(source, case, options, true)
}

fn posed<'a>(source: &'a Source, case: &'a Case, options: &Options, takes_writes: bool) -> Posed<'a> {
    let (limits, rules) = (source.allow(options.limits()?)?, &case.rules);
    source.port.iter().try_for_each(|port| port.allow(limits).map(drop))?;
    let (assertions, mut sorted) = (rules.vet(source)?, sorted(source.dialects(), case));
    let mut comparison = options.comparison(&case.queries[0], sorted);
    let writes =
        match takes_writes.then(|| Writes::vet(source, &case.queries, &options.deny)).flatten().transpose() {
            Ok(writes) => writes,
            Err(own) if own.failure.category == Category::Storage => {
                return Err(Error::input(source.name(), own.failure));
            }
            Err(Refusal { side, failure, is_placed: true }) => {
                return Ok(Err(QueryError::within(
                    Side::BOTH[side],
                    source.dialects()[side],
                    &case.queries[side],
                    failure,
                )));
            }
            Err(own) => return Ok(Err(QueryError::new(Some(Side::BOTH[own.side]), own.failure))),
        };
    if writes.is_some() {
        (comparison, sorted) = (comparison.for_writes(), [false; 2]);
    }
    let admitted = |side: usize, sql: &str| {
        let own = &**source.of_side(side);
        Denied::new(own, &options.deny).vet(own, sql)
    };
    let [reference, candidate] = [0, 1].map(|side| {
        let sql = writes.as_ref().map_or(&case.queries[side], |own| &own.shadows[side].sql);
        let sql = comparison.rule.edited(sql, side == 1);
        source.of_side(side).unless_storage(admitted(side, &sql))
    });
    let refused = |side: Side, failure: Failure| {
        let (sql, dialect) = (&case.queries[side as usize], source.dialects()[side as usize]);
        // A place in an edited query would mislead.
        match comparison.rule.edited(sql, side == Side::Candidate) == *sql {
            true => QueryError::within(side, dialect, sql, failure),
            false => QueryError::new(Some(side), failure),
        }
    };
    let queries = match (reference?, candidate?) {
        (Ok(reference), Ok(candidate)) => [reference, candidate],
        (_, Err(failure)) if failure.category == Category::Denied => {
            return Ok(Err(QueryError::new(Some(Side::Candidate), failure)));
        }
        (Err(failure), _) => return Ok(Err(refused(Side::Reference, failure))),
        (_, Err(failure)) => return Ok(Err(refused(Side::Candidate, failure))),
    };
    let width = queries[0].columns.len();
    if let Some(at) = comparison.condition_cols.into_iter().flat_map(Vec::from).find(|&at| at >= width) {
        return Err(Error::input(
            "condition_cols",
            format!("the reference has no column {at}, counting from 0"),
        ));
    }
    let as_written = (comparison.rule == Compare::Spider)
        .then(|| [0, 1].map(|side| admitted(side, &case.queries[side]).ok()));
    let as_written = as_written.and_then(|[reference, candidate]| Some([reference?, candidate?]));
    let as_written = as_written
        .filter(|written| written.iter().zip(&queries).any(|(written, edited)| written.sql != edited.sql));
    let needs = |sides: Range<usize>| {
        let all = [&queries].into_iter().chain(&as_written).flat_map(|both| &both[sides.clone()]);
        Needs {
            reads: all.clone().flat_map(|query| query.reads.clone()).collect(),
            queries: all.map(|query| query.sql.as_str()).collect(),
            every_column: writes.is_some() && source.dialect().writes_need_every_parent(),
            ..Needs::default()
        }
    };
    let ruled_scope = |declared: &dyn Catalog, assertions, needs: Needs<'_>| {
        let changeable = writes.as_ref().map_or(&[][..], |own| &own.changeable);
        ruled_scope(
            &Triggers { declared, are_off: options.no_triggers, changeable },
            rules,
            assertions,
            needs,
        )
    };
    let scopes = match &source.port {
        None => ruled_scope(&**source, assertions, needs(0..2)).map(|(scope, rest)| (scope, None, rest)),
        Some(port) => port::scopes([&**source, &***port], [needs(0..1), needs(1..2)], |catalog, needs| {
            ruled_scope(catalog, assertions.clone(), needs)
        })
        .map(|(scope, pairing, rest)| (scope, Some(pairing), rest)),
    };
    let (scope, pairing, assertions) = match scopes {
        Ok(ruled) => ruled,
        Err(reason) => return Ok(Err(QueryError::new(None, Failure::new(Category::VirtualTable, reason)))),
    };
    for (dialect, _) in source.dialects().into_iter().zip(&queries).filter(|(_, query)| query.has_singles) {
        comparison.relative_tolerance = comparison.relative_tolerance.max(dialect.single_tolerance());
    }
    Ok(Ok(Problem {
        source,
        scope,
        pairing,
        queries,
        writes,
        as_written,
        sorted,
        comparison,
        rules,
        assertions,
        table_names: shown_to_rules(source, rules),
        limits,
        candidate_must_finish: false,
        seeks_ordinary: true,
        seeks_cause: true,
    }))
}

/// The scope of some queries under the rules, and the assertions that its states could break.
fn ruled_scope(
    source: &dyn Catalog,
    rules: &Rules,
    mut assertions: Vec<VettedAssertion>,
    needs: Needs<'_>,
) -> std::result::Result<(Scope, Vec<VettedAssertion>), String> {
    let demanded = rules.constraints.as_deref().into_iter().flat_map(Constraints::row_counts);
    let needs = Needs {
        rule_texts: assertions
            .iter()
            .map(|own| (own.query.sql.as_str(), own.reading.subject.as_deref()))
            .collect(),
        rule_tables: demanded.map(|(table, _)| table.to_owned()).collect(),
        every_column: needs.every_column || rules.see_whole_rows(),
        ..needs
    };
    let readings = assertions.iter().map(|assertion| &assertion.reading).collect();
    let scope = Scope::new(&Informed { declared: source, readings }, &needs)?;
    let stays_empty = |name: &str| scope.table_named(name).is_none() && source.table(name).is_some();
    assertions.retain(|assertion| !assertion.reading.subject.as_deref().is_some_and(stays_empty));
    Ok((scope, assertions))
}

fn shown_to_rules(source: &Source, rules: &Rules) -> Vec<String> {
    source.table_names().into_iter().filter(|_| rules.see_whole_rows()).map(str::to_owned).collect()
}

/// A problem whose scope is every table that can be given rows, and whose queries read nothing.
pub fn whole_database<'a>(source: &'a Source, rules: &'a Rules, options: &Options) -> Result<Problem<'a>> {
    let unusable = |cause: String| Error::input(source.name(), cause);
    let mut reads = Vec::new();
    for table in source.table_names().into_iter().filter_map(|name| source.table(name)) {
        let table = table.map_err(unusable)?;
        reads.extend(table.columns.iter().map(|column| (table.name.clone(), column.name.clone())));
    }
    let views =
        source.view_names().iter().map(|name| source.dialect().quote(name)).collect::<Vec<_>>().join(", ");
    let needs = Needs { reads, queries: vec![&views], ..Needs::default() };
    let idle = source.vet("SELECT 1").map_err(|failure| unusable(failure.message))?;
    for_many(source, &**source, rules, needs, [idle.clone(), idle], options)
}

/// A problem whose scope serves all of these queries. The first and the last stand for the others.
pub fn shared_by<'a>(
    source: &'a Source,
    rules: &'a Rules,
    queries: &[&Vetted],
    options: &Options,
) -> Result<Problem<'a>> {
    let needs = Needs {
        reads: queries.iter().flat_map(|query| query.reads.clone()).collect(),
        queries: queries.iter().map(|query| query.sql.as_str()).collect(),
        ..Needs::default()
    };
    let catalog = Triggers { declared: &**source, are_off: options.no_triggers, changeable: &[] };
    let ends = [0, queries.len() - 1].map(|at| queries[at].clone());
    for_many(source, &catalog, rules, needs, ends, options)
}

fn for_many<'a>(
    source: &'a Source,
    catalog: &dyn Catalog,
    rules: &'a Rules,
    needs: Needs<'_>,
    queries: [Vetted; 2],
    options: &Options,
) -> Result<Problem<'a>> {
    let scope = ruled_scope(catalog, rules, rules.vet(source)?, needs);
    let (scope, assertions) = scope.map_err(|cause| Error::input(source.name(), cause))?;
    Ok(Problem {
        source,
        scope,
        pairing: None,
        queries,
        writes: None,
        as_written: None,
        sorted: [false; 2],
        comparison: options.comparison("", [false; 2]),
        rules,
        assertions,
        table_names: shown_to_rules(source, rules),
        limits: options.limits()?.for_many_runs(),
        candidate_must_finish: false,
        seeks_ordinary: true,
        seeks_cause: true,
    })
}

pub fn warnings(problem: &Problem<'_>) -> Vec<String> {
    let edited = problem
        .as_written
        .as_ref()
        .map(|_| "the outputs are those of the queries as Spider's evaluator edits them".to_owned());
    let (texts, source) = (problem.texts(), problem.source);
    let caveats = match &source.port {
        Some(port) => [source.caveats(&texts[..1]), port.caveats(&texts[1..])].concat(),
        None => source.caveats(&texts),
    };
    [0, 1]
        .into_iter()
        .flat_map(|side| problem.scope_of(side).warnings.clone())
        .chain(caveats)
        .unique()
        .chain(edited)
        .collect()
}
