//! Brings a query's LIMITs and OFFSETs down to where a few rows show what they do.

use super::resolve::folded;
use super::tree::{Core, Editor, Expr, Op, Query};
use super::{Printer, parse_in};
use crate::data::value::Value;
use crate::sql::dialect::Dialect;

/// A LIMIT of up to this many rows is passed by ordinary states.
const SMALL: usize = 3;

/// `sql` with a small number for each LIMIT or OFFSET that is not near one of `sizes`. `None` if it has none.
pub fn shrunk(dialect: Dialect, sql: &str, sizes: &[usize]) -> Option<String> {
    if !dialect.mentions(sql, &["LIMIT", "OFFSET", "FETCH"]) {
        return None;
    }
    let mut query = parse_in(dialect, sql)?;
    let mut shrinker = Shrinker { sizes, has_acted: false };
    query.edit(&mut shrinker);
    shrinker.has_acted.then(|| Printer::of(dialect).query(&query))
}

struct Shrinker<'a> {
    sizes: &'a [usize],
    has_acted: bool,
}

impl Shrinker<'_> {
    /// It stays above the sizes that it was above, so that a generous LIMIT around a needed one stays harmless.
    fn smaller(&self, bound: &Expr) -> Option<usize> {
        let size = match folded(bound) {
            Some(size) => size as usize,
            None if *bound == Expr::Apply(Op::Prefix('-'), vec![Expr::integer(1)]) => return None,
            None if follows_the_rows(bound) => return None,
            None => usize::MAX,
        };
        let below = self.sizes.iter().filter(|&&own| own < size).max();
        let is_known = size <= SMALL || self.sizes.iter().any(|own| own.abs_diff(size) <= 1);
        (!is_known).then(|| below.map_or(SMALL, |own| SMALL.max(own + 1)))
    }
}

impl Editor for Shrinker<'_> {
    fn query(&mut self, query: &mut Query) {
        for bound in query.limit.iter_mut().chain(&mut query.offset) {
            if let Some(size) = self.smaller(bound) {
                (*bound, self.has_acted) = (Expr::integer(i64::try_from(size).unwrap_or(i64::MAX)), true);
            }
        }
    }
}

/// Whether it is computed from a count of rows and small numbers, as the middle of a median is, or is NULL, which means no bound.
fn follows_the_rows(bound: &Expr) -> bool {
    let (mut waiting, mut counts, mut is_small) = (vec![bound], false, true);
    while let Some(expr) = waiting.pop() {
        expr.walk(&mut |part| {
            match part {
                Expr::Call(call) => counts |= call.name == "count",
                Expr::Literal(value) => {
                    is_small &= value.as_f64().is_some_and(|own| own.abs() <= SMALL as f64)
                }
                _ => {}
            }
            for core in part.subquery().into_iter().flat_map(Query::cores) {
                match core {
                    Core::Select(select) => waiting.extend(select.values()),
                    _ => is_small = false,
                }
            }
        });
    }
    (counts && is_small) || *bound == Expr::Literal(Value::Null)
}
