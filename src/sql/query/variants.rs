//! Whether a query is sorted, and copies of it with its ties in a fixed order. They are spliced from tokens, so
//! they exist for every query that the engine prepares.

use itertools::Itertools;

use super::level::{Edit, Level, apply};
use crate::sql::dialect::Dialect;
use crate::sql::tokens::Token;

pub(super) fn blur(dialect: Dialect, level: &Level<'_, '_>, sql: &str, keeps_collations: bool) -> Vec<Edit> {
    // A function's result has no collation, so a column that may have one is left alone.
    let is_arithmetic = |token: &Token<'_>| token.is_any(&["*", "/", "-", "sum", "avg", "total"]);
    // A leading plus keeps the collation.
    let adds = |key: &[Token<'_>]| key.iter().skip(1).any(|token| token.is("+"));
    level.blur(dialect, sql, &|key| !keeps_collations || key.iter().any(is_arithmetic) || adds(key))
}

/// Whether the query itself, and not just one inside it, has an ORDER BY.
pub fn is_sorted(dialect: Dialect, sql: &str) -> bool {
    let first = dialect.statements(sql).next().map_or("", |first| first.text);
    Level::sorting(dialect, &dialect.tokenize(first)).order.is_some()
}

/// The query with its ties put in rising and in falling order of its `width` results.
pub fn with_ties_sorted(dialect: Dialect, sql: &str, width: usize, blurs: Option<bool>) -> [String; 2] {
    let tokens = dialect.tokenize(sql);
    let level = Level::sorting(dialect, &tokens);
    let by_bytes = if dialect == Dialect::Sqlite { " COLLATE BINARY" } else { "" };
    ["ASC", "DESC"].map(|direction| {
        let keys = (1..=width).map(|position| format!("{position}{by_bytes} {direction}")).join(", ");
        let mut edits =
            blurs.map(|keeps_collations| blur(dialect, &level, sql, keeps_collations)).unwrap_or_default();
        edits.push(vec![level.append_keys(&keys)]);
        apply(sql, &edits)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outer_order_by_counts() {
        assert!(is_sorted(Dialect::Sqlite, "select a from t order by a"));
        assert!(!is_sorted(
            Dialect::Sqlite,
            "SELECT 'ORDER BY', \"order\" FROM (SELECT a FROM t ORDER BY a) -- ORDER BY a"
        ));
    }
}
