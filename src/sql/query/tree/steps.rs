//! The operators of a pipe.

use super::{Core, Cte, Expr, Join, Query, SetOp, Sort};

/// `ANY_VALUE(x HAVING MAX y)` is a call of this name, with `y DESC` as its order.
pub const ANY_VALUE: &str = "any_value";

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    With(Vec<Cte>),
    From(Vec<Join>),
    /// A standard SELECT, or any query in parentheses, at the start.
    Enclosed(Box<Query>),
    Select {
        distinct: bool,
        outputs: Vec<Output>,
    },
    Extend(Vec<Output>),
    Set(Vec<(String, Expr)>),
    Drop(Vec<String>),
    Rename(Vec<(String, String)>),
    As(String),
    Where(Expr),
    Aggregate {
        totals: Vec<Aliased>,
        keys: Vec<Aliased>,
    },
    Distinct,
    Join(Join),
    OrderBy(Vec<Sort>),
    Limit(Expr, Option<Expr>),
    /// `keeps_repeats` is for INTERSECT ALL and EXCEPT ALL.
    Combine {
        op: SetOp,
        keeps_repeats: bool,
        operands: Vec<Query>,
    },
}

pub type Aliased = (Expr, Option<String>);

#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    Star { table: Option<String>, except: Vec<String>, replace: Vec<(String, Expr)> },
    Expr(Expr, Option<String>),
}

impl Output {
    pub fn star(table: Option<String>) -> Self {
        Self::Star { table, except: Vec::new(), replace: Vec::new() }
    }
}

impl Query {
    pub fn piped(steps: Vec<Step>) -> Self {
        Self::of(Core::Pipe(steps))
    }

    /// Empty unless this is a pipe.
    pub fn steps(&self) -> &[Step] {
        if let Core::Pipe(steps) = &self.first { steps } else { &[] }
    }
}
