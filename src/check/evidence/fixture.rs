//! Writes a witness as a script for the stock `sqlite3` shell, and confirms the finding from that text.

use itertools::Itertools;

use crate::check::oracle::{Problem, Rigor};
use crate::check::search::Side;
use crate::check::shrink::{Shown, Witness};
use crate::data::schema::ScopedTable;
use crate::data::state::{Output, Row, TableRows};
use crate::data::value;
use crate::engine::{self, Failure, Source};
use crate::sql::tokens;

pub const CASES_FOLDER: &str = "cases";
pub const FIXTURE_FILE: &str = "counterexample.sql";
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
        // Other indexes matter only where they decide the plan, and the plan decides the output.
        [false, true].into_iter().find_map(|every_index| {
            let script = script(problem, witness, every_index);
            let outputs = confirm(problem, witness, &script)?;
            let tables = std::iter::zip(&problem.scope.tables, &witness.at_rest.tables);
            let tables = tables
                .filter(|(_, rows)| !rows.is_empty())
                .map(|(scoped, rows)| shown_rows(scoped, rows))
                .collect();
            Some(Self { sql: script + &comments(problem, &outputs), tables, outputs })
        })
    }
}

fn confirm(problem: &Problem<'_>, witness: &Witness, script: &str) -> Option<[Result<Output, Failure>; 2]> {
    let fresh = Source::from_script(FIXTURE_FILE, script, problem.limits).ok()?;
    let (scope, comparison) = (&problem.scope, &problem.comparison);
    let is_whole = || {
        fresh.integrity_fault().is_ok_and(|fault| fault.is_none())
            && scope.links.iter().all(|link| {
                witness.at_rest.tables[link.child].is_empty()
                    || fresh.count_orphans(scope, link).is_ok_and(|count| count == 0)
            })
    };
    let outputs = [0, 1].map(|side| match &witness.shown {
        // It had fewer steps than a fresh database would give it.
        Shown::CandidateFailure(_, failure) if side == 1 && failure.category.is_limit() => {
            Err(failure.clone())
        }
        _ => fresh.query(&problem.queries[side].sql),
    });
    let is_shown = match (&witness.shown, &outputs) {
        (Shown::Difference(expected, _), [Ok(reference), Ok(candidate)]) => {
            comparison.same(&expected[0], reference)
                && comparison.same(&expected[1], candidate)
                && !comparison.same(reference, candidate)
        }
        (Shown::CandidateFailure(expected, failure), [Ok(reference), Err(again)]) => {
            comparison.same(expected, reference) && failure.category == again.category
        }
        _ => false,
    };
    (is_shown && (witness.rigor == Rigor::AsObserved || is_whole())).then_some(outputs)
}

/// Whether an INSERT must name the column to get these rows.
fn is_given(scoped: &ScopedTable, rows: &[Row], column: usize) -> bool {
    rows.iter().any(|row| scoped.column(column).default.as_ref() != Some(&row[column]))
}

/// A NULL that a query names matters, even if it is the default.
fn shown_rows(scoped: &ScopedTable, rows: &[Row]) -> TableRows {
    scoped.labelled(rows, |column| scoped.named[column] || is_given(scoped, rows, column))
}

fn script(problem: &Problem<'_>, witness: &Witness, every_index: bool) -> String {
    let scope = &problem.scope;
    let mut text = String::from("-- A database on which two queries differ, found by isitright.\n");
    text += "-- Load it with: sqlite3 :memory: \".read counterexample.sql\"\nPRAGMA foreign_keys = OFF;\n";
    if witness.rigor == Rigor::AsObserved {
        text += "PRAGMA ignore_check_constraints = ON;\n";
    }
    let tables = scope.tables.iter().map(|scoped| &scoped.table);
    let indexes = tables.clone().flat_map(|table| &table.indexes).filter(|index| index.unique || every_index);
    let definitions = tables.map(|table| &table.sql).chain(indexes.map(|index| &index.sql));
    for sql in definitions.chain(scope.views.iter().map(|view| &view.sql)) {
        // A stored definition may end in a comment, which would swallow the semicolon.
        text.extend(tokens::statements(sql).map(|statement| format!("\n{};\n", statement.text)));
    }
    text += "\n";
    for (scoped, rows) in scope.tables.iter().zip(&witness.at_rest.tables) {
        text.extend(shown_rows(scoped, rows).inserts());
    }
    text.extend(scope.tables.iter().filter_map(engine::rebuild_statement).map(|sql| sql + ";\n"));
    text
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
                let rows = output.rows().take(ROWS_IN_COMMENTS).map(|row| row.iter().join(", ")).join("\n");
                let more = if output.len() > ROWS_IN_COMMENTS { "--   ...\n" } else { "" };
                format!("-- returns {}\n{}{more}", super::counted(output.len(), "row"), commented(&rows))
            }
        };
    }
    text
}
