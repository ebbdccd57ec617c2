//! PIVOT and UNPIVOT.

use itertools::Itertools;

use super::cursor::Parser;
use crate::pipe::refusal::Translated;
use crate::sql::query::tree::Expr;
use crate::sql::query::tree::steps::{Aliased, Pivot, Step, Unpivot};

impl Parser<'_> {
    /// Either of them, and the alias that may follow it.
    pub(super) fn reshaping(&mut self, read: fn(&mut Self) -> Translated<Step>) -> Translated<Vec<Step>> {
        Ok([read(self)?].into_iter().chain(self.alias()?.map(Step::As)).collect())
    }

    fn aliased(&mut self) -> Translated<Aliased> {
        Ok((self.expr()?, self.alias()?))
    }

    pub(super) fn pivot(&mut self) -> Translated<Step> {
        self.enclosed(|parser| {
            let totals = parser.list(Self::aliased)?;
            let subject = parser.expect("FOR").and_then(|()| parser.operand_of_test())?;
            let values =
                parser.expect("IN").and_then(|()| parser.enclosed(|parser| parser.list(Self::aliased)))?;
            Ok(Step::Pivot(Pivot { totals, subject, values }))
        })
    }

    fn one_or_more_names(&mut self) -> Translated<Vec<String>> {
        if self.sees(&["("]) {
            self.enclosed(|parser| parser.list(Self::name))
        } else {
            Ok(vec![self.name()?])
        }
    }

    pub(super) fn unpivot(&mut self) -> Translated<Step> {
        let keeps_nulls = !self.take_all(&["EXCLUDE", "NULLS"]) && self.take_all(&["INCLUDE", "NULLS"]);
        let row = |parser: &mut Self| {
            let columns = parser.one_or_more_names()?;
            let label = match parser.take("AS") || !parser.sees_any(&[",", ")"]) {
                true => parser.expr()?,
                false => Expr::text(columns.iter().join("_")),
            };
            Ok((columns, label))
        };
        self.enclosed(|parser| {
            let values = parser.one_or_more_names()?;
            let label = parser.expect("FOR").and_then(|()| parser.name())?;
            let rows = parser.expect("IN").and_then(|()| parser.enclosed(|parser| parser.list(row)))?;
            Ok(Step::Unpivot(Unpivot { keeps_nulls, values, label, rows }))
        })
    }
}
