//! Whether a query is sorted, and copies of it with its ties in a fixed order. They are spliced from tokens, so
//! they exist for every query that the engine prepares.

use itertools::Itertools;

use super::level::{Edit, Level, apply};
use crate::sql::dialect::Dialect;

/// Whether the query itself, and not just one inside it, has an ORDER BY.
pub fn is_sorted(dialect: Dialect, sql: &str) -> bool {
    let first = dialect.statements(sql).next().map_or("", |first| first.text);
    Level::sorting(dialect, &dialect.tokenize(first)).order.is_some()
}

/// The query with its ties put in rising and in falling order of its `width` results.
pub fn with_ties_sorted(dialect: Dialect, sql: &str, width: usize, blurs: &[Edit]) -> [String; 2] {
    let tokens = dialect.tokenize(sql);
    let level = Level::sorting(dialect, &tokens);
    let by_bytes = if dialect == Dialect::Sqlite { " COLLATE BINARY" } else { "" };
    ["ASC", "DESC"].map(|direction| {
        let keys = (1..=width).map(|position| format!("{position}{by_bytes} {direction}")).join(", ");
        apply(sql, &[blurs, &[vec![level.append_keys(&keys)]]].concat())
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
