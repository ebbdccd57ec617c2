//! A finding's rows and outputs as small tables of text, for the terminal and for Markdown alike.

use crate::check::evidence::{CaseReport, counted};
use crate::check::search::Side;
use crate::data::value::{self, Value};

const ROWS_SHOWN: usize = 12;
const CELL_WIDTH: usize = 60;

pub struct Grid {
    pub title: String,
    /// The query, for one that shows an output.
    pub side: Option<Side>,
    pub header: Vec<String>,
    /// Each row, and whether it is one in which the outputs differ.
    pub rows: Vec<(bool, Vec<String>)>,
    /// Says how many rows are left out, if any are.
    pub rest: Option<String>,
    /// A sentence to go under it.
    pub note: Option<String>,
}

fn cell(text: &str) -> String {
    let text = value::printable(text);
    match text.char_indices().nth(CELL_WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl Grid {
    pub fn of_text(title: String, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let rows = rows
            .into_iter()
            .map(|cells| (false, cells.iter().map(|text| value::printable(text)).collect()))
            .collect();
        Self {
            title,
            side: None,
            header: header.iter().map(|name| (*name).to_owned()).collect(),
            rows,
            rest: None,
            note: None,
        }
    }

    fn new(
        title: String,
        side: Option<Side>,
        columns: &[String],
        rows: &[Vec<Value>],
        differing: &[bool],
    ) -> Self {
        let differs = |at: usize| differing.get(at) == Some(&true);
        // Rows that differ are the last to be left out.
        let mut shown: Vec<usize> = (0..rows.len()).collect();
        shown.sort_by_key(|&at| !differs(at));
        shown.truncate(ROWS_SHOWN);
        shown.sort_unstable();
        Self {
            title,
            side,
            note: None,
            header: columns.iter().map(|name| cell(name)).collect(),
            rest: (rows.len() > shown.len())
                .then(|| format!("and {}", counted(rows.len() - shown.len(), "more row"))),
            rows: shown
                .into_iter()
                .map(|at| (differs(at), rows[at].iter().map(|value| cell(&value.to_string())).collect()))
                .collect(),
        }
    }
}

/// Each table of the witness, then each output.
pub fn of(report: &CaseReport) -> Vec<Grid> {
    let outputs = [&report.reference_output, &report.candidate_output];
    let differing = match outputs {
        [Some(reference), Some(candidate)] => {
            report.comparison.differing_rows(&reference.to_output(), &candidate.to_output())
        }
        _ => Default::default(),
    };
    let tables = report.witness.iter().map(|table| {
        Grid::new(
            format!("{}: {}", cell(&table.name), counted(table.rows.len(), "row")),
            None,
            &table.columns,
            &table.rows,
            &[],
        )
    });
    let outputs = Side::BOTH.into_iter().zip(outputs).filter_map(|(side, output)| {
        let output = output.as_ref()?;
        let title = format!("The {side} returns {}", counted(output.rows.len(), "row"));
        Some(Grid::new(title, Some(side), &output.columns, &output.rows, &differing[side as usize]))
    });
    tables.chain(outputs).collect()
}
