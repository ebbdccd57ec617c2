//! Writes a witness as a script for the engine's stock client, and confirms the finding from that text.

use itertools::Itertools;

use crate::check::oracle::{Problem, Rigor};
use crate::check::search::Side;
use crate::check::shrink::{Shown, Witness};
use crate::data::schema::ScopedTable;
use crate::data::state::{Output, Row, TableRows};
use crate::data::value;
use crate::engine::{Exhibit, Failure, Outcome};

pub const CASES_FOLDER: &str = "cases";
pub const FIXTURE_FILE: &str = "counterexample.sql";
const HEADING: &str = "-- A database on which two queries differ, found by isitright.";
/// The report holds outputs whole; the comments show this many rows.
const ROWS_IN_COMMENTS: usize = 50;

/// Where one of many findings goes. The number keeps folders apart; the id is only there to be recognised, and is
/// never trusted as a path.
pub fn fixture_path(number: usize, id: &str) -> String {
    let harmless =
        |character: char| if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' };
    format!(
        "{CASES_FOLDER}/{number:04}-{}/{FIXTURE_FILE}",
        id.chars().take(60).map(harmless).collect::<String>()
    )
}

pub struct Fixture {
    pub sql: String,
    pub tables: Vec<TableRows>,
    /// What the queries return on a fresh database built from `sql`.
    pub outputs: [Result<Output, Failure>; 2],
}

impl Fixture {
    /// `None` if the script's own database does not show what the witness did.
    pub fn confirmed(problem: &Problem<'_>, witness: &Witness) -> Option<Self> {
        let tables = std::iter::zip(&problem.scope.tables, &witness.at_rest.tables);
        let tables = tables.map(|(scoped, rows)| shown_rows(scoped, rows)).collect_vec();
        // The candidate had fewer steps than a fresh database would give it.
        let cut_short = match &witness.shown {
            Shown::CandidateFailure(_, failure) if failure.category.is_limit() => Some(failure.clone()),
            _ => None,
        };
        let (scope, texts, is_lax) = (&problem.scope, problem.texts(), witness.rigor == Rigor::AsObserved);
        let exhibit = Exhibit { scope, tables: &tables, queries: &texts, is_lax };
        let tried = Exhibit { queries: &texts[..texts.len() - usize::from(cut_short.is_some())], ..exhibit };
        problem.source.fixtures(exhibit).into_iter().find_map(|script| {
            let rebuilt = problem.source.rebuild(tried, &script, problem.limits);
            let rebuilt = rebuilt
                .inspect_err(|failure| tracing::debug!("the fixture does not load: {failure}"))
                .ok()?;
            let outputs: [Outcome; 2] =
                rebuilt.outcomes.into_iter().chain(cut_short.clone().map(Err)).collect_array()?;
            let mut tables = rebuilt.tables.unwrap_or_else(|| tables.clone());
            tables.retain(|table| !table.rows.is_empty());
            let sql = format!("{HEADING}\n{script}{}", comments(problem, &outputs));
            is_shown(problem, witness, &outputs).then_some(Self { sql, tables, outputs })
        })
    }
}

fn is_shown(problem: &Problem<'_>, witness: &Witness, outputs: &[Outcome; 2]) -> bool {
    let comparison = &problem.comparison;
    match (&witness.shown, outputs) {
        (Shown::Difference(expected, firmness), [Ok(reference), Ok(candidate)]) => {
            // Under another plan, a query with several legal results may return another of them.
            let is_as_seen = |side: usize, output: &Output| {
                (firmness.exhaustive && firmness.ambiguous[side]) || comparison.same(&expected[side], output)
            };
            is_as_seen(0, reference) && is_as_seen(1, candidate) && !comparison.same(reference, candidate)
        }
        (Shown::CandidateFailure(expected, failure), [Ok(reference), Err(again)]) => {
            comparison.same(expected, reference) && failure.category == again.category
        }
        _ => false,
    }
}

/// Whether an INSERT must name the column to get these rows.
fn is_given(scoped: &ScopedTable, rows: &[Row], column: usize) -> bool {
    rows.iter().any(|row| scoped.column(column).default.as_ref() != Some(&row[column]))
}

/// A NULL that a query names matters, even if it is the default.
fn shown_rows(scoped: &ScopedTable, rows: &[Row]) -> TableRows {
    scoped.labelled(rows, |column| scoped.named[column] || is_given(scoped, rows, column))
}

fn comments(problem: &Problem<'_>, outputs: &[Result<Output, Failure>; 2]) -> String {
    let commented =
        |text: &str| text.lines().map(|line| format!("--   {}\n", value::printable(line))).join("");
    let mut text = String::new();
    for ((side, sql), output) in Side::BOTH.into_iter().zip(problem.texts()).zip(outputs) {
        text += &format!("\n-- The {side}:\n{}", commented(&format!("{sql};")));
        text += &match output {
            Err(failure) => format!("-- fails:\n{}", commented(&failure.message)),
            Ok(output) => {
                let rows = output
                    .rows()
                    .take(ROWS_IN_COMMENTS)
                    .map(|row| row.iter().map(|value| problem.dialect().literal(value)).join(", "))
                    .join("\n");
                let more = if output.len() > ROWS_IN_COMMENTS { "--   ...\n" } else { "" };
                format!("-- returns {}\n{}{more}", super::counted(output.len(), "row"), commented(&rows))
            }
        };
    }
    text
}
