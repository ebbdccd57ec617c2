//! Spider's difficulty of a query, by its evaluator's rules and with its quirks.

use crate::sql::query::tree::{Binary, Constraint, Core, Expr, Op, Query};

/// The conditions that ANDs and ORs join in one clause.
#[derive(Default)]
struct Conditions<'a> {
    tests: Vec<&'a Expr>,
    ors: usize,
    negated: usize,
}

impl<'a> Conditions<'a> {
    fn of(clause: impl IntoIterator<Item = &'a Expr>) -> Self {
        let mut conditions = Self::default();
        clause.into_iter().for_each(|condition| conditions.add(condition));
        conditions
    }

    fn add(&mut self, condition: &'a Expr) {
        match condition {
            Expr::Apply(Op::Binary(op @ (Binary::And | Binary::Or)), sides) => {
                self.ors += usize::from(*op == Binary::Or);
                sides.iter().for_each(|side| self.add(side));
            }
            Expr::Apply(Op::Not, inner) => {
                self.negated += 1;
                self.add(&inner[0]);
            }
            test => self.tests.push(test),
        }
    }
}

fn count<'a>(exprs: impl IntoIterator<Item = &'a Expr>, is_counted: fn(&Expr) -> bool) -> usize {
    let mut count = 0;
    exprs.into_iter().for_each(|expr| expr.walk(&mut |part| count += usize::from(is_counted(part))));
    count
}

pub fn hardness_of(sql: &str) -> Option<&'static str> {
    Some(hardness(&crate::sql::query::parse(crate::sql::tokens::statements(sql).next()?.text)?))
}

/// `easy`, `medium`, `hard` or `extra`. Only the outermost SELECT counts, or the leftmost of a compound.
fn hardness(query: &Query) -> &'static str {
    let Core::Select(select) = &query.first else { return "easy" };
    // The evaluator gives a compound's ORDER BY and LIMIT to its last arm.
    let is_compound = !query.rest.is_empty();
    let (order, has_limit) =
        if is_compound { (&[][..], false) } else { (&query.order[..], query.limit.is_some()) };
    let on = select.from.iter().filter_map(|join| {
        if let Constraint::On(condition) = &join.constraint { Some(condition) } else { None }
    });
    let (on, filter, having) =
        (Conditions::of(on), Conditions::of(&select.filter), Conditions::of(&select.having));
    let tests = || [&on, &filter, &having].into_iter().flat_map(|clause| clause.tests.iter().copied());
    let among = |facts: &[bool]| facts.iter().filter(|&&holds| holds).count();

    let components =
        among(&[select.filter.is_some(), !select.group.is_empty(), !order.is_empty(), has_limit])
            + select.from.len().saturating_sub(1)
            + on.ors
            + filter.ors
            + having.ors
            + tests().filter(|test| matches!(test, Expr::Apply(Op::Pattern("LIKE"), _))).count();
    let nested = count(tests(), |part| part.subquery().is_some()) + usize::from(is_compound);
    let aggregates = select.values().filter(|value| value.any(Expr::is_aggregate)).count()
        + count(order.iter().map(|sort| &sort.key), Expr::is_aggregate)
        + filter.negated
        + having.negated
        + having.tests.len().saturating_sub(1);
    let others =
        among(&[aggregates > 1, select.items.len() > 1, filter.tests.len() > 1, select.group.len() > 1]);
    match (components, nested, others) {
        (..=1, 0, 0) => "easy",
        (..=1, 0, ..=2) | (..=2, 0, ..=1) => "medium",
        (..=2, 0, 3..) | (3, 0, ..=2) | (..=1, ..=1, 0) => "hard",
        _ => "extra",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_level() {
        for (sql, level) in [
            ("SELECT a FROM t WHERE a > 1", "easy"),
            ("SELECT a, b FROM t JOIN u ON t.k = u.k WHERE a > 1", "medium"),
            ("SELECT a FROM t GROUP BY a ORDER BY count(*) LIMIT 1", "hard"),
            ("SELECT a FROM t UNION SELECT a FROM u ORDER BY a LIMIT 1", "hard"),
            ("SELECT a FROM t WHERE a NOT IN (SELECT a FROM u)", "hard"),
            ("SELECT count(*) FROM t WHERE a NOT IN (SELECT a FROM u)", "extra"),
        ] {
            assert_eq!(super::hardness_of(sql), Some(level), "{sql}");
        }
    }
}
