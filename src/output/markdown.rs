//! Reports as Markdown. The user's text never becomes markup.

use itertools::Itertools;

use super::CASE_JSON;
use super::grid::{self, Grid};
use super::{notes, tables};
use crate::check::evidence::{CaseReport, Status};
use crate::data::value;
use crate::jobs::suite::{SuiteCase, SuiteReport};

pub(super) fn escaped(text: &str) -> String {
    let mut markup = String::new();
    for character in value::printable(text).chars() {
        match character {
            '<' => markup += "&lt;",
            '&' => markup += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '!' => {
                markup.extend(['\\', character])
            }
            _ => markup.push(character),
        }
    }
    markup
}

fn fenced(sql: &str) -> String {
    let longest_run = sql.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}sql\n{}\n{fence}\n", sql.trim().lines().map(value::printable).join("\n"))
}

fn table_row(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |\n", cells.into_iter().join(" | "))
}

fn table_head(names: &[&str]) -> String {
    table_row(names.iter().map(|name| escaped(name))) + &table_row(names.iter().map(|_| "---".to_owned()))
}

pub(super) fn table(grid: &Grid) -> String {
    let mut text = format!("### {}\n", escaped(&grid.title));
    if !grid.rows.is_empty() && !grid.header.is_empty() {
        let marks = grid.side.map(|_| "differs");
        text +=
            &format!("\n{}", table_head(&grid.header.iter().map(String::as_str).chain(marks).collect_vec()));
        for (differs, cells) in &grid.rows {
            let mark = marks.map(|_| if *differs { "yes" } else { "" }.to_owned());
            text += &table_row(cells.iter().map(|cell| escaped(cell)).chain(mark));
        }
    }
    text + &grid
        .rest
        .iter()
        .map(|rest| format!("\n…{rest}.\n"))
        .chain(grid.note.iter().map(|note| format!("\n{}\n", escaped(note))))
        .join("")
}

pub(super) fn list(title: &str, items: impl IntoIterator<Item = String>) -> Option<String> {
    let items = items.into_iter().map(|item| format!("- {}\n", escaped(&item))).join("");
    (!items.is_empty()).then(|| format!("## {title}\n\n{items}"))
}

pub fn case(report: &CaseReport) -> String {
    let mut blocks =
        vec![format!("# {}\n", escaped(&report.case_id)), format!("**{}**\n", escaped(&report.headline))];
    let validity = report.validity.iter().map(|validity| format!(", validity `{validity}`")).join("");
    blocks.push(format!("Status `{}`{validity}, attribution `{}`.\n", report.status, report.attribution));
    blocks.extend(report.question.iter().map(|question| format!("Question: {}\n", escaped(question))));
    blocks.push(format!("## Reference\n\n{}", fenced(&report.reference_sql)));
    blocks.push(format!("## Candidate\n\n{}", fenced(&report.candidate_sql)));
    if let Some(fixture) = &report.fixture {
        let ported = report
            .candidate_fixture
            .iter()
            .map(|own| format!(" for the reference, [{own}]({own}) for the candidate"))
            .join("");
        blocks.push(format!("## Witness\n\n[{fixture}]({fixture}) builds it{ported}, and `isitright replay --report {CASE_JSON}` checks it.\n"));
        blocks.extend(grid::of(report).iter().map(table));
    }
    blocks.extend(list("Notes", notes::of_case(report)));
    blocks.extend(list("Warnings", report.warnings.clone()));
    let setting = format!(
        "Seed {}, {}{}, clock frozen at {}.",
        report.search.seed,
        report.engine.as_ref().map_or_else(
            || format!("SQLite {}", report.sqlite_version),
            |own| format!("{} {}", own.name.title(), own.version)
        ),
        report
            .candidate_engine
            .iter()
            .map(|own| format!(" against {} {}", own.name.title(), own.version))
            .join(""),
        report.now
    );
    blocks.push(escaped(&setting) + "\n");
    blocks.join("\n")
}

pub fn write_suite(report: &SuiteReport, out: &mut dyn std::io::Write) -> std::io::Result<()> {
    let counts = report
        .summary
        .statuses
        .iter()
        .map(|(status, count)| table_row([format!("`{status}`"), count.to_string()]));
    let mut blocks = vec![
        "# Suite report\n".to_owned(),
        format!("**{}**\n", notes::suite_headline(report)),
        table_head(&["Status", "Cases"]) + &counts.collect::<String>(),
    ];
    let scores = tables::of(report, usize::MAX).iter().map(table).join("\n");
    let scores = format!("## Scores\n\n{}\n\n{scores}", tables::MEANING);
    blocks.extend(report.is_audit().then(|| scores.clone()));
    blocks.extend(list(
        "Lines that could not be checked",
        report.bad_lines.iter().map(|bad| format!("Line {}: {}", bad.line, bad.message)),
    ));
    blocks.extend(list("Warnings", report.warnings.clone()));
    let row = |case: &SuiteCase| {
        let id = escaped(&case.system.iter().chain([&case.case_id]).join(" "));
        let name = match case.fixture.as_ref().and_then(|fixture| fixture.rsplit_once('/')) {
            Some((folder, _)) => format!("[{id}]({folder}/case_report.md)"),
            None => id,
        };
        let validity = case.validity.iter().map(|validity| format!("`{validity}`")).join("");
        table_row([name, format!("`{}`", case.status), validity, escaped(&notes::gist(case))])
    };
    blocks.push(format!("## Cases\n\n{}", table_head(&["Case", "Status", "Validity", "What was found"])));
    write!(out, "{}{}", blocks.join("\n"), report.cases.iter().map(row).format(""))?;
    if report.summary.statuses.contains_key(&Status::AgreementOnTestedStates) {
        writeln!(out, "\nAgreement holds for the tested states only.")?;
    }
    if report.is_audit() { Ok(()) } else { write!(out, "\n{scores}") }
}
