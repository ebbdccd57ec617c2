//! Random schemas and queries, the same for each seed. Every query has one legal result.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

pub struct Maker(ChaCha8Rng);

const TABLES: usize = 3;

impl Maker {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn one_of(&mut self, choices: &[&str]) -> String {
        choices.choose(&mut self.0).unwrap().to_string()
    }

    /// Tables `t0` to `t2`, each with the columns `id`, `up`, `n`, `r`, `s` and `d`.
    pub fn schema(&mut self) -> String {
        (0..TABLES).map(|table| self.table(table)).collect()
    }

    fn table(&mut self, table: usize) -> String {
        let parent = self.0.random_range(0..TABLES);
        let up = self.one_of(&["", "NOT NULL", "UNIQUE"]);
        let n = self.one_of(&["", "NOT NULL", "CHECK (n > 2)", "UNIQUE", "DEFAULT 7", "CHECK (n <> id)"]);
        let r = self.one_of(&["", "NOT NULL", "AS (n * 0.5)", "CHECK (r BETWEEN 0 AND 10)"]);
        let s = self.one_of(&["", "NOT NULL", "CHECK (s IN ('ab', 'Cd', ''))", "CHECK (length(s) < 4)"]);
        let key = self.one_of(&["", "", ", UNIQUE (up, s)"]);
        let ending = self.one_of(&["", "", "WITHOUT ROWID"]);
        let index = match self.one_of(&["", "", "(lower(s))", "(n) WHERE s = 'ab'"]).as_str() {
            "" => String::new(),
            parts => format!("CREATE UNIQUE INDEX i{table} ON t{table} {parts};"),
        };
        format!(
            "CREATE TABLE t{table} (id INTEGER PRIMARY KEY, up INTEGER {up} REFERENCES t{parent}, n INTEGER {n}, \
             r REAL {r}, s TEXT {s}, d DATE{key}) {ending}; {index}\n"
        )
    }

    fn table_name(&mut self) -> String {
        format!("t{}", self.0.random_range(0..TABLES))
    }

    fn number(&mut self, aliases: &[&str]) -> String {
        let forms =
            ["@.n", "@.n", "@.id", "@.up", "@.r", "@.n + 1", "@.n / 2", "coalesce(@.n, 0)", "length(@.s)"];
        self.one_of(&forms).replace('@', &self.one_of(aliases))
    }

    fn predicate(&mut self, aliases: &[&str], depth: usize) -> String {
        let (alias, number) = (self.one_of(aliases), self.number(aliases));
        let operator = self.one_of(&["=", "<>", "<", "<=", ">", ">=", "IS", "IS NOT"]);
        let (not, inner) = (self.one_of(&["", "NOT "]), format!("q{depth}"));
        match self.0.random_range(0..if depth < 2 { 11 } else { 6 }) {
            0 | 1 => format!("{number} {operator} {}", self.0.random_range(0..9)),
            2 => format!("{number} {operator} {}", self.number(aliases)),
            3 => format!(
                "{alias}.s {}",
                self.one_of(&["= 'ab'", "LIKE 'c%'", "IS NULL", "IN ('ab', '')", "> 'B'"])
            ),
            4 => format!("{alias}.d {operator} '2024-02-29'"),
            5 => format!("{number} {not}BETWEEN 3 AND 5"),
            6 | 7 => {
                let [left, right] = [(); 2].map(|()| self.predicate(aliases, depth + 1));
                format!("{not}({left} {} {right})", self.one_of(&["AND", "OR"]))
            }
            8 => format!(
                "{number} {not}IN (SELECT {} FROM {} {inner})",
                self.number(&[&inner]),
                self.table_name()
            ),
            9 => format!("{number} {operator} (SELECT max({inner}.n) FROM {} {inner})", self.table_name()),
            _ => {
                let (table, filter) = (self.table_name(), self.predicate(&[&inner], depth + 1));
                format!(
                    "{not}EXISTS (SELECT 1 FROM {table} {inner} WHERE {inner}.up = {alias}.id AND {filter})"
                )
            }
        }
    }

    fn select(&mut self) -> String {
        let (mut from, mut aliases) = (format!("{} a", self.table_name()), vec!["a"]);
        if self.0.random_bool(0.5) {
            let join = self.one_of(&["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]);
            let on = self.one_of(&["b.up = a.id", "a.up = b.id", "a.n = b.n"]);
            from += &format!(" {join} {} b ON {on}", self.table_name());
            aliases.push("b");
        }
        let filter = self.predicate(&aliases, 0);
        let (first, second) = (self.number(&aliases), self.number(&aliases));
        let total = self
            .one_of(&["count(*)", "count(@)", "count(DISTINCT @)", "sum(@)", "max(@)"])
            .replace('@', &second);
        match self.0.random_range(0..6) {
            0 => format!("SELECT count(*), {total} FROM {from} WHERE {filter}"),
            1 => format!("SELECT {first}, {total} FROM {from} WHERE {filter} GROUP BY 1 HAVING count(*) > 1"),
            2 => format!("SELECT {first}, rank() OVER (ORDER BY {second}) FROM {from} WHERE {filter}"),
            3 => format!("SELECT DISTINCT {first}, a.s FROM {from} WHERE {filter}"),
            _ => format!("SELECT {first}, {second} FROM {from} WHERE {filter}"),
        }
    }

    pub fn query(&mut self) -> String {
        let first = self.select();
        match self.0.random_range(0..7) {
            0 => format!(
                "{first} {} {}",
                self.one_of(&["UNION", "UNION ALL", "EXCEPT", "INTERSECT"]),
                self.select()
            ),
            1 => format!("{first} ORDER BY 1 DESC, 2 LIMIT 2"),
            2 => format!("WITH c (x, y) AS ({first}) SELECT y, x FROM c WHERE x > 1"),
            _ => first,
        }
    }

    /// The query with one small mistake, or another query if it has no place for one.
    pub fn mistaken(&mut self, query: &str) -> String {
        let swaps = [
            (" > ", " >= "),
            (" <= ", " < "),
            (" = ", " <> "),
            ("LEFT ", ""),
            ("DISTINCT ", ""),
            (" AND ", " + "),
            (" OR ", " AND "),
            ("max(", "min("),
            ("LIMIT 2", "LIMIT 3"),
        ];
        let fits = |(from, _): &&(&str, &str)| {
            query.contains(from) && !(*from == " AND " && query.contains("BETWEEN"))
        };
        match swaps.iter().filter(fits).choose(&mut self.0) {
            Some((from, to)) => query.replacen(from, to, 1),
            None => self.query(),
        }
    }
}
