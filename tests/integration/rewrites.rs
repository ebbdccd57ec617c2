//! Sound rewrites of queries that leave choices open. None may be refuted.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value as Json, json};

use crate::common::{BINARY, Folder, Run};

/// One seed decides what a query means, and another how it is spelled.
struct Writer {
    meaning: ChaCha8Rng,
    spelling: ChaCha8Rng,
    is_sqlite: bool,
}

impl Writer {
    fn one_of(&mut self, choices: &[&str]) -> String {
        (*choices.choose(&mut self.meaning).unwrap()).to_owned()
    }

    fn swapped(&mut self, between: &str, parts: &[&str]) -> String {
        let mut parts = parts.to_vec();
        parts.shuffle(&mut self.spelling);
        parts.join(between)
    }

    fn join(&mut self) -> String {
        let key = self.one_of(&["k", "id", "s", "c"]);
        let on = self.swapped(" = ", &[&format!("t.{key}"), &format!("u.{key}")]);
        let tables = match (self.meaning.random_range(0..3), self.spelling.random()) {
            (0, _) => self.swapped(" JOIN ", &["t", "u"]),
            (1, true) => "t LEFT JOIN u".to_owned(),
            (1, false) => "u RIGHT JOIN t".to_owned(),
            _ => self.swapped(" FULL JOIN ", &["t", "u"]),
        };
        format!("SELECT t.id, u.k, t.s, u.c FROM {tables} ON {on}")
    }

    /// A query with the columns `id`, `k`, `s` and `c`.
    fn rows(&mut self, depth: usize) -> String {
        match self.meaning.random_range(0..if depth == 0 { 3 } else { 7 }) {
            0 => {
                format!("SELECT * FROM t WHERE {}", self.swapped(" OR ", &["k > 1", "s < 'b'", "c IS NULL"]))
            }
            1 => self.join(),
            2 => {
                let operator = self.one_of(&[" UNION ", " UNION ALL ", " INTERSECT "]);
                self.swapped(&operator, &["SELECT id, k, s, c FROM t", "SELECT id, k, s, c FROM u"])
            }
            3 => {
                let keys = self.swapped(", ", &["k", "s", "c"]);
                format!("SELECT count(*) AS id, k, s, c FROM ({}) x GROUP BY {keys}", self.rows(depth - 1))
            }
            4 => {
                let listed = self.swapped(", ", &["k", "s", "c"]);
                format!(
                    "SELECT k AS id, k, s, c FROM (SELECT DISTINCT {listed} FROM ({}) x) x",
                    self.rows(depth - 1)
                )
            }
            5 => format!("SELECT * FROM ({}) x {}", self.rows(depth - 1), self.cut()),
            _ => format!(
                "SELECT row_number() OVER ({}) AS id, k, s, c FROM ({}) x",
                self.order(),
                self.rows(depth - 1)
            ),
        }
    }

    fn order(&mut self) -> String {
        let sum = format!("ORDER BY {}", self.swapped(" + ", &["k", "id"]));
        self.one_of(&["", "ORDER BY k", "ORDER BY c DESC", "ORDER BY lower(s)", &sum])
    }

    fn cut(&mut self) -> String {
        format!("{} {}", self.order(), self.one_of(&["LIMIT 1", "LIMIT 2", "LIMIT 1 OFFSET 1"]))
    }

    fn query(&mut self) -> String {
        let depth = self.meaning.random_range(0..3);
        let (rows, order, cut, keys) =
            (self.rows(depth), self.order(), self.cut(), self.swapped(", ", &["k", "c"]));
        let window = self.one_of(&[
            "row_number()",
            "lag(s)",
            "first_value(s)",
            "last_value(id)",
            "ntile(2)",
            "string_agg(s, '')",
            "rank()",
        ]);
        let mut queries = vec![
            format!("SELECT string_agg(s, '' {order}) FROM r"),
            format!("SELECT k, string_agg(s, '') FROM r GROUP BY {keys}"),
            format!("SELECT id, s FROM r {cut}"),
            format!("SELECT k, c FROM r GROUP BY {keys} ORDER BY count(*) LIMIT 1"),
            format!("SELECT s, {window} OVER ({order}) FROM r"),
            format!("SELECT s, {window} OVER w FROM r WINDOW w AS (PARTITION BY {keys})"),
            format!("SELECT s, sum(id) OVER ({order} ROWS 1 PRECEDING) FROM r"),
            format!("SELECT id FROM t WHERE k IN (SELECT k FROM r {cut})"),
            "SELECT DISTINCT c FROM r".to_owned(),
            "SELECT min(c), max(s) FROM r".to_owned(),
        ];
        queries.extend(match self.is_sqlite {
            true => [
                format!("SELECT s FROM r GROUP BY {keys}"),
                "SELECT s, max(k) FROM r".to_owned(),
                "SELECT id, (SELECT s FROM r WHERE r.k = t.k) FROM t".to_owned(),
                "SELECT json_group_array(DISTINCT c) FROM r".to_owned(),
                "SELECT DISTINCT s FROM r ORDER BY k LIMIT 1".to_owned(),
            ],
            false => [
                "SELECT DISTINCT ON (k) s FROM r".to_owned(),
                "SELECT ARRAY(SELECT s FROM r)".to_owned(),
                "SELECT jsonb_object_agg(coalesce(k, 0), s) FROM r".to_owned(),
                "SELECT array_agg(id) OVER (ORDER BY k) FROM r".to_owned(),
                format!("SELECT array_agg(s) FROM r GROUP BY {keys}"),
            ],
        });
        format!("WITH r AS ({rows}) {}", queries.choose(&mut self.meaning).unwrap())
    }
}

/// `ISITRIGHT_REWRITES` sets the number of pairs, and `ISITRIGHT_BINARY` the program, for a long run on a release build.
fn raises_no_alarm(engine: &str, usual_pairs: usize) {
    let pairs = std::env::var("ISITRIGHT_REWRITES").map_or(usual_pairs, |count| count.parse().unwrap());
    let is_sqlite = engine == "sqlite";
    let (opening, folded) =
        if is_sqlite { ("", "TEXT COLLATE NOCASE") } else { ("CREATE EXTENSION citext;", "citext") };
    let tables = ["t", "u"]
        .map(|name| format!("CREATE TABLE {name} (id INTEGER PRIMARY KEY, k INT, s TEXT, c {folded});"));
    let case = |seed: u64| {
        let [reference, candidate] = [0, 1].map(|side| {
            let [meaning, spelling] = [seed, 2 * seed + side].map(ChaCha8Rng::seed_from_u64);
            Writer { meaning, spelling, is_sqlite }.query()
        });
        (reference != candidate).then(
            || json!({"reference_sql": reference, "candidate_sql": candidate, "options": {"seed": seed}}),
        )
    };
    let folder = Folder::new();
    folder
        .write("s.sql", opening.to_owned() + &tables.concat())
        .write_lines("c.jsonl", &(0..).filter_map(case).take(pairs).collect::<Vec<_>>());
    let binary = std::env::var("ISITRIGHT_BINARY").unwrap_or(BINARY.to_owned());
    let flags = [
        "suite",
        "--engine",
        engine,
        "--schema",
        "s.sql",
        "--cases",
        "c.jsonl",
        "--max-states",
        "300",
        "--json",
    ];
    let report = Run::of(folder.command(&binary).args(flags), "").exits(0).json();
    let is_alarm = |case: &&Json| {
        !["TIE_DEPENDENT", "AGREEMENT_ON_TESTED_STATES", "INCONCLUSIVE"]
            .iter()
            .any(|own| case["status"] == *own)
    };
    let alarms = report["cases"].as_array().unwrap().iter().filter(is_alarm);
    let alarms: Vec<_> = alarms
        .map(|case| format!("{}\n{}\n{}", case["headline"], case["reference_sql"], case["candidate_sql"]))
        .collect();
    assert!(alarms.is_empty(), "{} alarms:\n{}", alarms.len(), alarms.join("\n\n"));
    // The spellings must lead to other results often enough for the test to mean something.
    let statuses = &report["summary"]["statuses"];
    println!("{statuses}");
    assert!(statuses["TIE_DEPENDENT"].as_u64().unwrap() as usize * 10 > pairs, "{statuses}");
}

#[test]
fn on_sqlite() {
    raises_no_alarm("sqlite", 400);
}

#[test]
fn on_postgres() {
    raises_no_alarm("postgres", 80);
}
