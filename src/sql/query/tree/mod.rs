//! A query as its engine groups it.

pub mod steps;

pub use super::operators::{Binary, level};
use crate::data::value::Value;
use steps::Step;

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Vec<Cte>,
    pub first: Core,
    /// Set operations apply from left to right, whatever their kind.
    pub rest: Vec<(SetOp, Core)>,
    pub order: Vec<Sort>,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
    /// Whether the rows that tie with the last one under the limit come out too.
    pub keeps_ties: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: String,
    pub columns: Vec<String>,
    pub query: Query,
    /// Whether it may read itself. In SQLite any may.
    pub is_recursive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOp {
    Union,
    UnionAll,
    Intersect,
    Except,
    IntersectAll,
    ExceptAll,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Core {
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    /// Pipe syntax. It is only ever the whole of a query, and never within one that SQLite reads.
    Pipe(Vec<Step>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub distinct: bool,
    pub distinct_on: Vec<Expr>,
    pub items: Vec<Item>,
    pub from: Vec<Join>,
    pub filter: Option<Expr>,
    pub group: Vec<Expr>,
    pub having: Option<Expr>,
    pub windows: Vec<(String, Window)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// `*`, or `table.*`.
    All(Option<String>),
    Expr(Expr, Option<String>),
}

/// One source of a FROM clause, and how it joins those before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub source: Source,
    pub alias: Option<String>,
    pub constraint: Constraint,
    /// What its columns' slots call it, once names are resolved.
    pub instance: usize,
    pub details: SourceDetails,
}

/// What SQLite's sources lack.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceDetails {
    pub schema: Option<String>,
    /// New names for its first columns.
    pub columns: Vec<String>,
    pub is_lateral: bool,
    pub has_ordinality: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Comma,
    Inner,
    Cross,
    Left,
    Right,
    Full,
}

impl JoinKind {
    pub fn is_outer(self) -> bool {
        self == Self::Left || self.pads_left()
    }

    /// Whether rows from its right side may come out with NULLs on the left.
    pub fn pads_left(self) -> bool {
        matches!(self, Self::Right | Self::Full)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Table(String),
    Function(String, Vec<Expr>),
    Query(Box<Query>),
    Nested(Vec<Join>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    None,
    On(Expr),
    Using(Vec<String>),
    Natural,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sort {
    pub key: Expr,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    pub base: Option<String>,
    pub partition: Vec<Expr>,
    pub order: Vec<Sort>,
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// `ROWS`, `RANGE` or `GROUPS`.
    pub units: &'static str,
    /// Each end is an optional distance and its words, such as `PRECEDING` or `CURRENT ROW`.
    pub ends: [(Option<Expr>, &'static str); 2],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Value),
    /// `CURRENT_DATE` and its kin, `TRUE` and `FALSE`.
    Keyword(String),
    Name(Name),
    /// A column of a base table, once names are resolved.
    Cell(Slot),
    Apply(Op, Vec<Expr>),
    Call(Box<Call>),
    Scalar(Box<Query>),
    Exists(Box<Query>),
    In(Box<Expr>, Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub table: Option<String>,
    pub column: String,
    /// The opening quote. In double quotes, a name that fits no column is a string.
    pub quote: Option<char>,
}

/// An active column of one use of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub instance: usize,
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Binary(Binary),
    Not,
    /// `-`, `+` or `~`.
    Prefix(char),
    /// The subject, the low end and the high end.
    Between,
    /// The subject, then the list.
    InList,
    /// `LIKE` or its kin, such as `GLOB` and `~`: the subject, the pattern and perhaps an escape.
    Pattern(&'static str),
    Cast(String),
    Collate(String),
    /// The subject if there is one, each WHEN and its THEN, and the ELSE, which is NULL if unwritten.
    Case {
        has_subject: bool,
    },
    Row,
    /// Any other operator between two operands, such as `@>` or `> ALL`.
    Operator(String),
    Array,
    /// So many of a unit of time, as MySQL adds them to a date.
    Interval(String),
    /// An array or a document, and a position in it.
    Subscript,
    /// Numbers the predicate inside it, so that it can be watched. It prints as that predicate.
    Mark(usize),
    /// Stands for a number of rows, once aggregates are flattened. It prints as its operand.
    Tally,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// In lower case.
    pub name: String,
    /// Empty for `count(*)`.
    pub arguments: Vec<Expr>,
    pub distinct: bool,
    pub order: Vec<Sort>,
    /// What MySQL's `group_concat` puts between its values.
    pub separator: Option<Expr>,
    /// Whether the order is that of WITHIN GROUP.
    pub is_within_group: bool,
    pub filter: Option<Expr>,
    pub over: Option<Window>,
}

/// Whether a function of this name, in lower case, is an aggregate on some engine.
pub fn is_aggregate(name: &str, arguments: usize) -> bool {
    match name {
        "min" | "max" => arguments == 1,
        "count" | "sum" | "total" | "avg" | "group_concat" | "string_agg" => true,
        "bool_and" | "bool_or" | "every" | "median" | "mode" | "corr" | "variance" => true,
        "std" | "bit_and" | "bit_or" | "bit_xor" | "any_value" | "json_arrayagg" | "json_objectagg" => true,
        name => {
            let families = ["percentile", "stddev", "var_", "covar_", "regr_"];
            name.contains("_group_")
                || name.ends_with("_agg")
                || families.iter().any(|own| name.starts_with(own))
        }
    }
}

impl Call {
    pub fn is_aggregate(&self) -> bool {
        is_aggregate(&self.name, self.arguments.len())
    }
}

impl Expr {
    pub fn binary(op: Binary, left: Self, right: Self) -> Self {
        Self::Apply(Op::Binary(op), vec![left, right])
    }

    pub fn call(name: &str, arguments: Vec<Self>) -> Self {
        Self::Call(Box::new(Call { name: name.to_owned(), arguments, ..Call::default() }))
    }

    pub fn integer(number: i64) -> Self {
        Self::Literal(Value::Integer(number))
    }

    pub fn text(text: impl AsRef<str>) -> Self {
        Self::Literal(Value::text(text))
    }

    pub fn cast(operand: Self, name: impl ToString) -> Self {
        Self::Apply(Op::Cast(name.to_string()), vec![operand])
    }

    pub fn negated_if(is_negated: bool, test: Self) -> Self {
        if is_negated { Self::Apply(Op::Not, vec![test]) } else { test }
    }

    pub fn named(table: Option<&str>, column: &str) -> Self {
        Self::Name(Name { table: table.map(str::to_owned), column: column.to_owned(), quote: None })
    }

    pub fn all_of(conditions: impl IntoIterator<Item = Self>) -> Option<Self> {
        conditions.into_iter().reduce(|left, right| Self::binary(Binary::And, left, right))
    }

    /// Whether this is an aggregate over a group, and not over a window.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Call(call) if call.is_aggregate() && call.over.is_none())
    }

    /// Whether this is the aggregate min or max, whose row SQLite takes bare columns from.
    pub fn is_extreme(&self) -> bool {
        matches!(self, Self::Call(call) if self.is_aggregate() && (call.name == "min" || call.name == "max"))
    }

    pub fn is_window(&self) -> bool {
        matches!(self, Self::Call(call) if call.over.is_some())
    }

    pub fn subquery(&self) -> Option<&Query> {
        match self {
            Self::Scalar(query) | Self::Exists(query) | Self::In(_, query) => Some(query),
            _ => None,
        }
    }

    pub fn subquery_mut(&mut self) -> Option<&mut Query> {
        match self {
            Self::Scalar(query) | Self::Exists(query) | Self::In(_, query) => Some(query),
            _ => None,
        }
    }

    pub fn unmarked(&self) -> &Self {
        match self {
            Self::Apply(Op::Mark(_), operand) => &operand[0],
            other => other,
        }
    }

    /// The operator and both sides, if this compares two single values.
    pub fn as_comparison(&self) -> Option<(Binary, &Self, &Self)> {
        match self.unmarked() {
            Self::Apply(Op::Binary(op), sides) if op.is_comparison() => {
                let is_row = sides.iter().any(|side| matches!(side, Self::Apply(Op::Row, _)));
                (!is_row).then(|| (*op, &sides[0], &sides[1]))
            }
            _ => None,
        }
    }

    /// The operands of a chain of ANDs.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::Apply(Op::Binary(Binary::And), sides) => sides.iter().flat_map(Self::conjuncts).collect(),
            other => vec![other],
        }
    }

    /// The expressions directly inside this one, but not those in its subquery.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Apply(_, operands) => operands.iter().collect(),
            Self::Call(call) => {
                let window = call.over.iter().flat_map(|over| over.partition.iter().chain(keys(&over.order)));
                call.arguments.iter().chain(keys(&call.order)).chain(&call.filter).chain(window).collect()
            }
            Self::In(subject, _) => vec![subject],
            _ => Vec::new(),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Apply(_, operands) => operands.iter_mut().collect(),
            Self::Call(call) => {
                let Call { arguments, order, filter, over, .. } = &mut **call;
                let window = over.iter_mut().flat_map(Window::keys_mut);
                arguments.iter_mut().chain(keys_mut(order)).chain(filter).chain(window).collect()
            }
            Self::In(subject, _) => vec![subject],
            _ => Vec::new(),
        }
    }

    /// Visits this expression and all inside it, outside subqueries.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Apply(_, operands) => operands.iter().for_each(|operand| operand.walk(visit)),
            _ => self.children().into_iter().for_each(|child| child.walk(visit)),
        }
    }

    pub fn any(&self, test: impl Fn(&Self) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found |= test(expr));
        found
    }

    /// The collation that a COLLATE within it gives it in SQLite, where the leftmost counts.
    pub fn written_collation(&self) -> Option<&str> {
        match self {
            Self::Apply(Op::Collate(name), _) => Some(name),
            // These give numbers, which no collation bears on.
            Self::Call(call) if ["count", "sum", "avg", "total"].contains(&call.name.as_str()) => None,
            Self::Call(call) => call.arguments.iter().find_map(Self::written_collation),
            _ => self.children().into_iter().find_map(Self::written_collation),
        }
    }

    pub fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        self.walk(&mut |expr| match expr {
            Self::Cell(slot) if !slots.contains(slot) => slots.push(*slot),
            _ => {}
        });
        slots
    }

    pub(super) fn edit(&mut self, editor: &mut dyn Editor) {
        self.children_mut().into_iter().for_each(|child| child.edit(editor));
        if let Some(query) = self.subquery_mut() {
            query.edit(editor);
        }
        editor.expr(self);
    }
}

fn keys(sorts: &[Sort]) -> impl Iterator<Item = &Expr> {
    sorts.iter().map(|sort| &sort.key)
}

fn keys_mut(sorts: &mut [Sort]) -> impl Iterator<Item = &mut Expr> {
    sorts.iter_mut().map(|sort| &mut sort.key)
}

impl Window {
    pub fn keys_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.partition.iter_mut().chain(keys_mut(&mut self.order))
    }
}

/// Changes the nodes of a query, the innermost first.
pub trait Editor {
    fn expr(&mut self, _: &mut Expr) {}
    fn join(&mut self, _: &mut Join) {}
    fn select(&mut self, _: &mut Select) {}
    fn query(&mut self, _: &mut Query) {}
}

impl Query {
    pub fn of(core: Core) -> Self {
        Self {
            with: Vec::new(),
            first: core,
            rest: Vec::new(),
            order: Vec::new(),
            limit: None,
            offset: None,
            keeps_ties: false,
        }
    }

    pub fn selecting(select: Select) -> Self {
        Self::of(Core::Select(Box::new(select)))
    }

    pub fn cores_mut(&mut self) -> impl Iterator<Item = &mut Core> {
        std::iter::once(&mut self.first).chain(self.rest.iter_mut().map(|(_, core)| core))
    }

    pub fn cores(&self) -> impl Iterator<Item = &Core> {
        std::iter::once(&self.first).chain(self.rest.iter().map(|(_, core)| core))
    }

    pub fn edit(&mut self, editor: &mut dyn Editor) {
        self.with.iter_mut().for_each(|cte| cte.query.edit(editor));
        for core in self.cores_mut() {
            match core {
                Core::Select(select) => select.edit(editor),
                Core::Values(rows) => rows.iter_mut().flatten().for_each(|expr| expr.edit(editor)),
                Core::Pipe(_) => {}
            }
        }
        keys_mut(&mut self.order).for_each(|key| key.edit(editor));
        editor.query(self);
    }
}

impl Select {
    /// `SELECT * FROM source`.
    pub fn all_of(source: Source) -> Self {
        Self { items: vec![Item::All(None)], from: vec![Join::of(source, None)], ..Self::default() }
    }

    fn edit(&mut self, editor: &mut dyn Editor) {
        for item in &mut self.items {
            if let Item::Expr(expr, _) = item {
                expr.edit(editor);
            }
        }
        self.from.iter_mut().for_each(|join| join.edit(editor));
        let windows = self.windows.iter_mut().flat_map(|(_, window)| window.keys_mut());
        let rest = self.filter.iter_mut().chain(&mut self.group).chain(&mut self.having).chain(windows);
        let rest = rest.chain(&mut self.distinct_on);
        rest.for_each(|expr| expr.edit(editor));
        editor.select(self);
    }

    /// Whether it turns all of its rows, even none, into one.
    pub fn is_one_group(&self) -> bool {
        self.group.is_empty()
            && self.items.iter().any(|item| matches!(item, Item::Expr(e, _) if e.any(Expr::is_aggregate)))
    }
}

impl Join {
    pub fn of(source: Source, alias: Option<String>) -> Self {
        Self {
            kind: JoinKind::Comma,
            source,
            alias,
            constraint: Constraint::None,
            instance: 0,
            details: SourceDetails::default(),
        }
    }

    fn edit(&mut self, editor: &mut dyn Editor) {
        match &mut self.source {
            Source::Table(_) => {}
            Source::Function(_, arguments) => arguments.iter_mut().for_each(|expr| expr.edit(editor)),
            Source::Query(query) => query.edit(editor),
            Source::Nested(joins) => joins.iter_mut().for_each(|join| join.edit(editor)),
        }
        if let Constraint::On(condition) = &mut self.constraint {
            condition.edit(editor);
        }
        editor.join(self);
    }
}
