//! Before any state is tried: vets the queries and the rules, and works out which tables they need.

use super::Case;
use crate::compare::{Compare, Comparison};
use crate::engine::{self, Category, Denied, Failure, Source};
use crate::error::{Error, Result};
use crate::evidence::{Attribution, CaseReport, QueryError, SCHEMA_VERSION, Status};
use crate::options::Options;
use crate::oracle::Problem;
use crate::query::variants;
use crate::rules::Constraints;
use crate::schema::{Needs, Scope};
use crate::search::{SearchSummary, Side};
use crate::tokens::{self, TokenKind};

fn sorted(case: &Case) -> [bool; 2] {
    case.queries.each_ref().map(|sql| variants::is_sorted(sql))
}

/// The reason after `CANNOT ANSWER`, which may stand in a SQL comment if nothing else does.
fn abstention(candidate: &str) -> Option<&str> {
    const WORDS: &str = "CANNOT ANSWER";
    let text = candidate.trim();
    let text =
        text.strip_prefix("--").filter(|_| tokens::scan(text).next().is_none()).unwrap_or(text).trim_start();
    let (words, reason) = text.split_at_checked(WORDS.len())?;
    (words.eq_ignore_ascii_case(WORDS) && !reason.starts_with(char::is_alphanumeric))
        .then(|| reason.trim_start_matches([':', ' ']).trim())
}

pub fn blank_report(case: &Case, options: &Options) -> Result<CaseReport> {
    Ok(CaseReport {
        schema_version: SCHEMA_VERSION.to_owned(),
        case_id: case.id.clone(),
        headline: String::new(),
        status: Status::Inconclusive,
        validity: None,
        attribution: Attribution::Undetermined,
        question: case.question.clone(),
        db_id: case.db_id.clone(),
        reference_sql: case.queries[0].clone(),
        candidate_sql: case.queries[1].clone(),
        difference: None,
        witness: Vec::new(),
        reference_output: None,
        candidate_output: None,
        ties: None,
        minimization_complete: None,
        fixture: None,
        error: None,
        abstention: abstention(&case.queries[1]).map(str::to_owned),
        original_state: Default::default(),
        search: SearchSummary { seed: options.seed, max_states: options.max_states, ..Default::default() },
        comparison: options.comparison(&case.queries[0], sorted(case)),
        now: options.instant()?.to_string(),
        sqlite_version: engine::sqlite_version().to_owned(),
        warnings: Vec::new(),
        metadata: case.metadata.clone(),
        timing: Default::default(),
        fixture_sql: None,
    })
}

/// A locked or damaged file is no fault of the query that met it.
pub fn unless_storage<T>(
    source: &Source,
    result: std::result::Result<T, Failure>,
) -> Result<std::result::Result<T, Failure>> {
    match result {
        Err(failure) if failure.category == Category::Storage => Err(Error::input(&source.name, failure)),
        other => Ok(other),
    }
}

/// The inner error is a query's, and belongs in the report.
pub fn problem<'a>(
    source: &Source,
    case: &'a Case,
    options: &Options,
    comparison: Comparison,
) -> Result<std::result::Result<Problem<'a>, QueryError>> {
    let (limits, rules) = (options.limits()?, &case.rules);
    source.set_limits(limits.for_supplied_rows()).map_err(|failure| Error::Internal(failure.message))?;
    let assertions = rules.vet(source)?;
    let denied = Denied::new(source, &options.deny);
    let admitted = |sql: &str| denied.vet(source, sql);
    let [reference, candidate] = Side::BOTH.map(|side| {
        let sql = comparison.rule.edited(&case.queries[side as usize], side == Side::Candidate);
        unless_storage(source, admitted(&sql))
    });
    let queries = match (reference?, candidate?) {
        (Ok(reference), Ok(candidate)) => [reference, candidate],
        (_, Err(failure)) if failure.category == Category::Denied => {
            return Ok(Err(QueryError::new(Some(Side::Candidate), failure)));
        }
        (Err(failure), _) => return Ok(Err(QueryError::new(Some(Side::Reference), failure))),
        (_, Err(failure)) => return Ok(Err(QueryError::new(Some(Side::Candidate), failure))),
    };
    let as_written =
        (comparison.rule == Compare::Spider).then(|| case.queries.each_ref().map(|sql| admitted(sql).ok()));
    let as_written = as_written.and_then(|[reference, candidate]| Some([reference?, candidate?]));
    let as_written = as_written
        .filter(|written| written.iter().zip(&queries).any(|(written, edited)| written.sql != edited.sql));
    let all = || queries.iter().chain(as_written.iter().flatten());
    let demanded = rules.constraints.as_deref().into_iter().flat_map(Constraints::least_rows);
    let needs = Needs {
        reads: all().flat_map(|query| query.reads.clone()).collect(),
        queries: all().map(|query| query.sql.as_str()).collect(),
        rule_texts: assertions.iter().map(|assertion| assertion.query.sql.as_str()).collect(),
        rule_tables: demanded.map(|(table, _)| table.to_owned()).collect(),
        every_column: rules.see_whole_rows(),
    };
    let scope = match Scope::new(source, &needs) {
        Ok(scope) => scope,
        Err(reason) => return Ok(Err(QueryError::new(None, Failure::new(Category::VirtualTable, reason)))),
    };
    let table_names = source.table_names().filter(|_| rules.see_whole_rows()).map(str::to_owned).collect();
    Ok(Ok(Problem {
        scope,
        queries,
        as_written,
        sorted: sorted(case),
        comparison,
        rules,
        assertions,
        table_names,
        limits,
    }))
}

pub fn warnings(problem: &Problem<'_>) -> Vec<String> {
    let mut literals =
        problem.texts().into_iter().flat_map(tokens::scan).filter(|token| token.kind == TokenKind::String);
    let is_zoned = literals
        .any(|token| ["localtime", "utc"].iter().any(|word| token.unquoted().eq_ignore_ascii_case(word)));
    let zoned = is_zoned
        .then(|| "a query converts to or from local time, so its result depends on the time zone".to_owned());
    let edited = problem
        .as_written
        .as_ref()
        .map(|_| "the outputs are those of the queries as Spider's evaluator edits them".to_owned());
    problem.scope.warnings.iter().cloned().chain(zoned).chain(edited).collect()
}
