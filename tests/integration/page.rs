//! The suite's page, in a real browser.

use serde_json::json;

use crate::audit::{audit, club};
use crate::common::{Folder, Run, TABLE, say_skipped};
use crate::reports::{case, cases, suite};

/// The page's body after its script has run, up to that script.
fn in_chromium(folder: &Folder, filters: &str) -> Option<String> {
    if folder.command("chromium").arg("--version").output().is_err() {
        say_skipped("chromium is not installed");
        return None;
    }
    let is_root = Run::of(folder.command("id").arg("-u"), "").stdout.trim() == "0";
    let mut command = folder.command("chromium");
    command.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--dump-dom",
    ]);
    command
        .arg(format!("--user-data-dir={}", folder.path("profile").display()))
        .args(is_root.then_some("--no-sandbox"));
    let page = Run::of(
        command.arg(format!("file://{}#{filters}", folder.path("out/suite_report.html").display())),
        "",
    )
    .exits(0)
    .stdout;
    assert!(page.contains("<title>isitright report</title>"));
    Some(page.split("<body>").nth(1)?.split("<script").next()?.to_owned())
}

#[test]
fn the_page_draws_filters_and_keeps_text_as_text() {
    let folder = Folder::new();
    suite(&folder, &cases(), &[]).exits(0);
    let Some(page) = in_chromium(&folder, "") else { return };
    for part in [
        "4 of 4 cases",
        "<mark>DISTINCT</mark>",
        "class=\"differs\"",
        "t: 2 rows",
        "INSERT INTO t",
        "&lt;/script&gt;&lt;img",
    ] {
        assert!(page.contains(part), "no {part} in {page}");
    }
    assert!(!page.contains("<img"));
    for (filters, count) in [
        ("status=COUNTEREXAMPLE_FOUND", 2),
        ("cause=null", 1),
        ("grade=edge_case&need=null", 1),
        ("kind=duplicates", 1),
        ("database=same&difficulty=easy", 1),
        ("difficulty=hard", 0),
    ] {
        assert_eq!(
            in_chromium(&folder, filters).unwrap().matches("<details class=\"case\"").count(),
            count,
            "{filters}"
        );
    }
}

#[test]
fn a_long_page_builds_only_its_first_cases() {
    let folder = Folder::new();
    suite(&folder, &(0..10_000).map(|number| json!({"case_id": number, "schema": TABLE, "reference_sql": "SELECT 1", "candidate_sql": ""})).collect::<Vec<_>>(), &[]);
    let Some(page) = in_chromium(&folder, "") else { return };
    assert!(page.contains("10000 of 10000 cases"));
    assert_eq!(page.matches("<details class=\"case\"").count(), 50);
}

#[test]
fn a_case_keeps_its_address_and_counts_follow_the_filters() {
    let folder = Folder::new();
    suite(&folder, &cases(), &[]).exits(0);
    let Some(filtered) = in_chromium(&folder, "cause=null") else { return };
    assert!(
        filtered.contains("edge case (1)")
            && filtered.contains("ordinary (0)")
            && filtered.contains("duplicate (1)"),
        "{filtered}"
    );
    let address = filtered.split("<a href=\"#").nth(1).unwrap().split('"').next().unwrap();
    let reloaded = in_chromium(&folder, address).unwrap();
    assert!(
        reloaded.contains("1 of 4 cases")
            && reloaded.contains("<b>filtered</b>")
            && reloaded.contains("INSERT INTO t"),
        "{reloaded}"
    );
    // A cases file has its scores after the cases.
    assert!(reloaded.find("id=\"cases\"") < reloaded.find("id=\"chart\""));
}

#[test]
fn case_counts_in_quotes_and_a_long_cell_is_whole() {
    let (folder, long) = (Folder::new(), "x".repeat(200));
    let mut own = case("quoted", &format!("select \"oak\", '{long}' from t"));
    own["reference_sql"] = json!(format!("SELECT \"Oak\", '{long}' FROM t"));
    suite(&folder, &[own], &[]).exits(0);
    let Some(page) = in_chromium(&folder, "") else { return };
    assert_eq!(page.matches("<mark>").count(), 2, "{page}");
    assert!(page.contains("<mark>\"Oak\"</mark>") && page.contains(&format!("<td>'{long}'</td>")), "{page}");
}

#[test]
fn an_audit_fits_a_narrow_screen() {
    let folder = club();
    folder.write("a system with a rather long name.txt", folder.read("answers.txt"));
    audit(
        &folder,
        "gold.sql",
        "answers.txt",
        &["--predictions", "a system with a rather long name.txt", "--output-dir", "out"],
    )
    .exits(0);
    // A headless window cannot be that narrow, and the page has no rule that goes by the window.
    let measuring = "<style>html { width: 320px }</style><script>
        const bars = [...document.querySelectorAll('.bar')].map((bar) => bar.getBoundingClientRect());
        const fits = document.body.scrollWidth <= 320 && bars.every((bar) => bar.width > 250 && bar.right <= 320);
        document.body.prepend(`${bars.length} bars, fitting: ${fits}`)</script></body>";
    folder.write("out/suite_report.html", folder.read("out/suite_report.html").replace("</body>", measuring));
    let Some(page) = in_chromium(&folder, "") else { return };
    for part in ["6 bars, fitting: true", "66.7% → <b>33.3%</b>", "McNemar", "<li><a href=\"#case=1\">"] {
        assert!(page.contains(part), "no {part} in {page}");
    }
}
