//! A suite's report as one page that works offline. The user's text goes in as JSON, and is only ever shown as text.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::grid::{self, Grid, Room};
use super::{Whole, notes, tables};
use crate::jobs::suite::SuiteCase;

fn grid(grid: &Grid) -> Json {
    let note = grid.rest.iter().map(|rest| format!("…{rest}")).chain(grid.note.clone()).join(" ");
    json!({ "title": grid.title, "side": grid.side, "header": grid.header, "rows": grid.rows, "note": note })
}

fn case(case: &SuiteCase, script: Option<String>) -> Json {
    let difference = case.difference.as_ref();
    let is_gist =
        |note: &&String| difference.is_some_and(|own| own.summary == **note) && case.realism.is_some();
    json!({
        "line": case.line,
        "id": case.case_id,
        "system": case.system,
        "status": case.status,
        "grade": case.realism,
        "needs": case.needs,
        "kind": difference.map(|difference| difference.kind),
        "cause": difference.and_then(|difference| difference.cause),
        "database": case.db_id,
        "difficulty": case.difficulty,
        "scores": case.scores,
        "refutations": case.refutations,
        "question": case.question,
        "evidence": case.metadata.get("evidence").and_then(Json::as_str),
        "gist": notes::gist(case),
        "queries": [case.reference_sql, case.candidate_sql],
        "grids": grid::within(case, Room::PAGE).iter().map(grid).collect_vec(),
        "notes": notes::of_case(case).iter().chain(&case.warnings).filter(|note| !is_gist(note)).collect_vec(),
        "fixture": case.fixture,
        "script": script,
    })
}

/// With no `<` in it, the data can neither close its element nor open a comment.
fn embedded(data: &Json) -> String {
    data.to_string().replace('<', "\\u003c")
}

pub fn write_suite(whole: Whole<'_>, out: &mut dyn std::io::Write) -> std::io::Result<()> {
    let report = whole.report;
    let bad_lines = report.bad_lines.iter().map(|bad| format!("Line {}: {}", bad.line, bad.message));
    let funnels = report.summary.systems.iter().flat_map(|system| {
        let all = system.levels.last().into_iter().flat_map(|all| all.funnels().map(|(score, funnel)| (all.scored, score, funnel)));
        all.map(|(scored, score, funnel)| json!({ "system": system.system, "score": score, "scored": scored, "funnel": funnel }))
    });
    let data = json!({
        "headline": notes::suite_headline(report),
        "rankedBy": report.summary.ranked_by,
        "funnels": funnels.collect_vec(),
        "isAudit": report.is_audit(),
        "rule": notes::rule(report),
        "meaning": tables::MEANING,
        "tables": tables::scores(report).iter().map(grid).collect_vec(),
        "ranking": tables::ranking(report).iter().map(grid).collect_vec(),
        "suspects": report.summary.suspect_gold,
        "warnings": report.warnings.iter().cloned().chain(bad_lines).collect_vec(),
    });
    // The cases are written one by one, in place of the object's last brace.
    let data = embedded(&data);
    let cases =
        whole.by_rank().map(|own| own.and_then(|own| Ok(embedded(&case(&own, whole.fixture(&own)?)))));
    cases.process_results(|cases| {
        let data = format_args!(r#"{},"cases":[{}]}}"#, &data[..data.len() - 1], cases.format(","));
        write!(
            out,
            include_str!("page.html"),
            style = include_str!("page.css"),
            script = concat!(
                include_str!("parts.js"),
                include_str!("scores.js"),
                include_str!("cases.js"),
                include_str!("page.js")
            ),
            data = data
        )
    })?
}
