//! Looks at queries alone. Each suspicion is put to the search as two queries that differ only if it is true.

mod choices;
mod fan_out;
mod report;

use itertools::Itertools;

pub use report::{LintReport, LintedQuery, Warning, WarningKind};

use crate::check::evidence::{Status, counted};
use crate::check::{self, Case, Database};
use crate::data::calendar::{CLOCK_FUNCTIONS, DATE_FUNCTIONS};
use crate::data::compare::Ordering;
use crate::data::schema::Scope;
use crate::data::state::Output;
use crate::engine::{Denied, Source};
use crate::jobs::batch;
use crate::jobs::dataset::{Defaults, Question, Shelf};
use crate::jobs::folders;
use crate::sql::closure::Needs;
use crate::sql::dialect::Dialect;
use crate::sql::query::tree::{Expr, Query};
use crate::sql::query::{self, Printer};
use crate::sql::statements;
use crate::support::error::{Error, Result};

/// Two queries that differ if a warning is due.
struct Probe {
    kind: WarningKind,
    message: String,
    queries: [String; 2],
}

impl Probe {
    fn new(dialect: Dialect, kind: WarningKind, message: impl Into<String>, trees: [&Query; 2]) -> Self {
        Self { kind, message: message.into(), queries: trees.map(|tree| Printer::of(dialect).query(tree)) }
    }
}

pub fn lint(
    questions: &[Question],
    defaults: &Defaults,
    jobs: usize,
    on_each: &(dyn Fn() + Sync),
) -> Result<LintReport> {
    let work = |shelf: &mut Shelf, question: &Question| {
        let sql = question.sql.as_ref().map_err(|cause| Error::input("the entry", cause))?;
        let origin = defaults.origin(question).map_err(|cause| Error::input("the entry", cause))?;
        warnings(shelf.open(&origin, &defaults.options)?, sql, question, defaults)
    };
    let results = batch::run(questions, jobs, work, &batch::counting(on_each))?;
    Ok(LintReport::of(
        questions.iter().zip(results).map(|(question, result)| LintedQuery::new(question, result)).collect(),
    ))
}

pub fn warnings(
    database: &Database,
    sql: &str,
    question: &Question,
    defaults: &Defaults,
) -> Result<Vec<Warning>> {
    let (mut warnings, mut probes) = (Vec::new(), Vec::new());
    {
        let source = database.source_within(&defaults.options)?;
        let vetted = Denied::new(&**source, &defaults.options.deny).vet(&**source, sql);
        let vetted = vetted.map_err(|failure| Error::input("the query", failure))?;
        let has_rows = |table: &String| {
            source
                .query(&format!("SELECT 1 FROM {} LIMIT 1", source.written(table)))
                .is_ok_and(|rows| !rows.is_empty())
        };
        let result = source
            .query(&vetted.sql)
            .map_err(|failure| Error::input("the query, on the supplied rows", failure))?;
        // On a schema without rows, every result is empty.
        if result.is_empty() && vetted.reads.iter().map(|(table, _)| table).unique().any(has_rows) {
            warnings.push(Warning::new(
                WarningKind::EmptyResult,
                "It returns no row on the supplied rows, so any query that returns none would pass.",
            ));
        }
        match query::parse_in(source.dialect(), &vetted.sql) {
            None => warnings.push(Warning::new(
                WarningKind::NotParsed,
                "Its structure could not be read, so only its result was looked at.",
            )),
            Some(tree) => {
                if reads_clock(&tree) || views_of(&source, &vetted.sql).iter().any(reads_clock) {
                    warnings.push(Warning::new(
                        WarningKind::Clock,
                        "It reads the clock, so its result changes from day to day.",
                    ));
                }
                probes = [fan_out::probes(&source, &tree), choices::probes(&source, &tree)]
                    .into_iter()
                    .flatten()
                    .collect();
            }
        }
    }
    for probe in probes {
        if !warnings.iter().any(|warning| warning.kind == probe.kind) {
            warnings.extend(confirmed(database, probe, question, defaults)?);
        }
    }
    Ok(warnings)
}

fn reads_clock(tree: &Query) -> bool {
    let is_now = |argument: &Expr| match argument {
        Expr::Literal(value) => value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("now")),
        Expr::Name(name) => name.quote == Some('"') && name.column.eq_ignore_ascii_case("now"),
        _ => false,
    };
    let mut found = false;
    tree.visit(&mut |expr: &Expr| match expr {
        Expr::Keyword(word) => found |= word.starts_with("CURRENT") || word.starts_with("LOCALTIME"),
        Expr::Call(call) if CLOCK_FUNCTIONS.contains(&call.name.as_str()) => found = true,
        Expr::Call(call) if call.name == "age" => found |= call.arguments.len() == 1,
        Expr::Call(call) if DATE_FUNCTIONS.contains(&call.name.as_str()) => {
            found |= call.arguments.len() == usize::from(call.name == "strftime")
                || call.arguments.iter().any(|argument| argument.any(is_now));
        }
        _ => {}
    });
    found
}

/// The trees of the views that a query reads, directly or through other views.
fn views_of(source: &Source, sql: &str) -> Vec<Query> {
    let scope = Scope::new(&**source, &Needs { queries: vec![sql], ..Needs::default() });
    let views = scope.map(|scope| scope.views).unwrap_or_default();
    views
        .iter()
        .filter_map(|view| {
            query::parse_in(source.dialect(), statements::view_parts(source.dialect(), &view.sql)?.1)
        })
        .collect()
}

fn confirmed(
    database: &Database,
    probe: Probe,
    question: &Question,
    defaults: &Defaults,
) -> Result<Option<Warning>> {
    let [reference, candidate] = probe.queries;
    let id = format!("{}-{}", probe.kind, question.id);
    let rules = defaults.rules_for(question).map_err(|cause| Error::input("its rules", cause))?;
    let mut case = Case::new(reference, candidate).id(&id).rules(rules);
    (case.question, case.db_id) = (question.text.clone(), question.db_id.clone());
    let options = defaults.options.clone().ordering(Ordering::Unordered);
    let (mut report, workings) = check::examine(database, &case, &options)?;
    let is_about_choices = matches!(probe.kind, WarningKind::Tie | WarningKind::BareColumn);
    if report.status != Status::CounterexampleFound
        && !(is_about_choices && report.status == Status::TieDependent)
    {
        return Ok(None);
    }
    let total =
        |output: &Output| output.values.iter().filter_map(crate::data::value::Value::as_f64).sum::<f64>();
    let factor = match &workings.supplied {
        Some([Ok(once), Ok(repeated)]) if probe.kind == WarningKind::FanOut => {
            Some(total(repeated) / total(once)).filter(|factor| factor.is_finite())
        }
        _ => None,
    };
    let on_supplied_rows = report.original_state.outputs_match.map(|matches| !matches);
    let rows = counted(report.witness.iter().map(|table| table.rows.len()).sum(), "row");
    let evidence = match (on_supplied_rows, factor) {
        (Some(true), Some(factor)) => {
            format!("On the supplied rows it comes out {factor:.2} times as large.")
        }
        (Some(true), None) => "That happens on the supplied rows.".to_owned(),
        (Some(false), _) => format!("The supplied rows hide it; a database of {rows} shows it."),
        (None, _) => format!("A database of {rows} shows it."),
    };
    report.fixture = Some(folders::fixture_path(folders::WITNESSES_FOLDER, question.position, &id));
    let fixture = report.fixture.clone();
    Ok(Some(Warning {
        on_supplied_rows,
        factor,
        fixture,
        witness: Some(Box::new(report)),
        ..Warning::new(probe.kind, format!("{} {evidence}", probe.message))
    }))
}
