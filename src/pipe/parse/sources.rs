//! Tables, and the joins between them.

use super::cursor::{Parser, syntax};
use crate::pipe::refusal::{Translated, unsupported};
use crate::sql::query::tree::{Constraint, Join, JoinKind, Source};

impl Parser<'_> {
    pub(super) fn joins(&mut self) -> Translated<Vec<Join>> {
        let mut joins = vec![self.source()?];
        loop {
            let next = if self.take(",") { Some(self.source()?) } else { self.join()? };
            let Some(join) = next else { return Ok(joins) };
            self.count_operator()?;
            joins.push(join);
        }
    }

    pub(super) fn join(&mut self) -> Translated<Option<Join>> {
        let kinds = [
            ("INNER", JoinKind::Inner),
            ("CROSS", JoinKind::Cross),
            ("LEFT", JoinKind::Left),
            ("RIGHT", JoinKind::Right),
            ("FULL", JoinKind::Full),
        ];
        let kind = match kinds.into_iter().find(|(word, _)| self.take(word)) {
            Some((_, kind)) => kind,
            None if self.sees(&["JOIN"]) => JoinKind::Inner,
            None if self.sees(&["NATURAL"]) => return syntax("GoogleSQL has no NATURAL JOIN; write USING"),
            None => return Ok(None),
        };
        if kind.is_outer() {
            self.take("OUTER");
        }
        if self.sees_any(&["UNION", "INTERSECT", "EXCEPT"]) {
            return unsupported("a set operation BY NAME");
        }
        self.expect("JOIN")?;
        let source = self.source()?;
        let constraint = match self.after(&["ON"], Self::expr)? {
            Some(condition) => Constraint::On(condition),
            None if self.take("USING") => Constraint::Using(self.enclosed(|parser| parser.list(Self::name))?),
            None => Constraint::None,
        };
        match (kind == JoinKind::Cross, constraint == Constraint::None) {
            (true, false) => syntax("CROSS JOIN takes no ON or USING"),
            (false, true) => syntax("JOIN needs ON or USING; without one, write CROSS JOIN"),
            _ => Ok(Some(Join { kind, constraint, ..source })),
        }
    }

    fn source(&mut self) -> Translated<Join> {
        if self.sees(&["("]) && !self.sees_query() {
            return Ok(Join::of(Source::Nested(self.enclosed(Self::joins)?), None));
        }
        let source = match () {
            _ if self.sees(&["("]) => Source::Query(Box::new(self.subquery()?)),
            _ if self.peek(1).is("(") => {
                Source::Function(self.name()?, self.enclosed(|parser| parser.list(Self::expr))?)
            }
            _ if self.peek(1).is(".") => return unsupported("a table name with a dot in it"),
            _ => Source::Table(self.name()?),
        };
        if (self.sees(&["PIVOT"]) || self.sees(&["UNPIVOT"])) && self.peek(1).is("(") {
            return unsupported("PIVOT or UNPIVOT");
        }
        Ok(Join::of(source, self.alias()?))
    }
}
