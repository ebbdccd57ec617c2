//! Copies of a query that settle, in opposite ways, what SQL leaves open or what a NULL would upset.

use super::fan_out::name_of;
use super::{Probe, WarningKind};
use crate::data::schema::Storage;
use crate::data::value::Value;
use crate::engine;
use crate::sql::dialect::Dialect;
use crate::sql::query::Printer;
use crate::sql::query::tree::{
    Binary, Core, Cte, Editor, Expr, Item, Join, Name, Op, Query, Select, Sort, Source,
};
use crate::sql::tokens::ROWID_NAMES;

const ORDER_SENSITIVE: [&str; 16] = [
    "array_agg",
    "json_agg",
    "jsonb_agg",
    "group_concat",
    "string_agg",
    "json_group_array",
    "json_group_object",
    "row_number",
    "ntile",
    "lag",
    "lead",
    "first_value",
    "last_value",
    "nth_value",
    "min",
    "max",
];

const BARE: &str =
    "It shows a column that is neither grouped nor aggregated, and that can vary within a group.";

fn edited(tree: &Query, mut editor: impl Editor) -> Query {
    let mut copy = tree.clone();
    copy.edit(&mut editor);
    copy
}

pub fn probes(source: &engine::Source, tree: &Query) -> Vec<Probe> {
    let [first, last] = [false, true].map(|descending| edited(tree, TieBreaker { source, descending }));
    // A server refuses a bare column, unless a key decides it.
    let settled = |extreme| {
        if source.dialect() == Dialect::Sqlite {
            edited(&first, BareColumns { source, extreme })
        } else {
            first.clone()
        }
    };
    let [least, greatest] = ["min", "max"].map(settled);
    let [forwards, backwards] =
        [false, true].map(|descending| edited(&least, Scans { source, ctes: &tree.with, descending }));
    let mut picks = Picks::default();
    tree.clone().edit(&mut picks);
    let mut heeds_order = picks.has_distinct_on;
    tree.visit(&mut |expr: &Expr| {
        heeds_order |= matches!(expr, Expr::Scalar(_))
            || matches!(expr, Expr::Call(call) if ORDER_SENSITIVE.contains(&&*call.name))
    });
    let pairs = [
        (
            WarningKind::Tie,
            "Rows can tie under its LIMIT, so which of them come out is left to chance.",
            [&first, &last],
        ),
        (WarningKind::BareColumn, BARE, [&least, &greatest]),
        (
            WarningKind::BareColumn,
            BARE,
            [&forwards, if picks.has_grouped_star { &backwards } else { &forwards }],
        ),
        (
            WarningKind::Tie,
            "Its result depends on the order in which rows are read.",
            [&forwards, if heeds_order { &backwards } else { &forwards }],
        ),
        (
            WarningKind::NotInNull,
            "One NULL in the subquery makes NOT IN reject every row.",
            [&edited(tree, NullSafe), tree],
        ),
    ];
    pairs
        .into_iter()
        .filter(|(.., [a, b])| a != b)
        .map(|(kind, message, trees)| Probe::new(source.dialect(), kind, message, trees))
        .collect()
}

/// Sorts by every result column under each LIMIT, after the query's own keys.
struct TieBreaker<'a> {
    source: &'a engine::Source,
    descending: bool,
}

impl Editor for TieBreaker<'_> {
    fn query(&mut self, query: &mut Query) {
        let Some(Core::Select(select)) = query.limit.as_ref().map(|_| &query.first) else { return };
        let has_star = select.items.iter().any(|item| matches!(item, Item::All(_)));
        let prepared = has_star
            .then(|| self.source.vet(&Printer::of(self.source.dialect()).query(query)).ok())
            .flatten();
        let width = prepared.map_or(select.items.len(), |vetted| vetted.columns.len());
        query.order.extend((1..=width as i64).map(|number| Sort {
            key: Expr::integer(number),
            descending: self.descending,
            nulls_first: None,
        }));
    }
}

/// Takes the least or the greatest value of each bare column, either of which SQLite could pick.
struct BareColumns<'a> {
    source: &'a engine::Source,
    extreme: &'static str,
}

impl BareColumns<'_> {
    /// An aggregate of only an outer query's columns would belong to that query.
    fn may_be_own(&self, from: &[Join], name: &Name) -> bool {
        let may_have = |join: &Join| match (&name.table, &join.source) {
            (Some(table), _) => name_of(join).is_none_or(|own| own.eq_ignore_ascii_case(table)),
            (None, Source::Table(table)) if let Some(Ok(table)) = self.source.table(table) => {
                table.column_named(&name.column).is_some()
                    || ROWID_NAMES.iter().any(|own| own.eq_ignore_ascii_case(&name.column))
            }
            (None, _) => true,
        };
        from.iter().any(may_have)
    }

    fn settle(&self, from: &[Join], expr: &mut Expr) {
        match expr {
            _ if expr.is_aggregate() || expr.is_window() || expr.subquery().is_some() => {}
            _ if expr.any(|part| part.is_aggregate() || part.is_window() || part.subquery().is_some()) => {
                expr.children_mut().into_iter().for_each(|child| self.settle(from, child));
            }
            _ if expr.any(|part| matches!(part, Expr::Name(name) if self.may_be_own(from, name))) => {
                *expr = Expr::call(self.extreme, vec![expr.clone()])
            }
            _ => {}
        }
    }
}

impl Editor for BareColumns<'_> {
    fn query(&mut self, query: &mut Query) {
        let (is_compound, has_limit) = (!query.rest.is_empty(), query.limit.is_some());
        for core in std::iter::once(&mut query.first).chain(query.rest.iter_mut().map(|(_, core)| core)) {
            let Core::Select(select) = core else { continue };
            // Beside a min or max, SQLite takes the row of that extreme, so only a tie leaves a choice.
            let is_decided = select
                .values()
                .chain(&select.having)
                .chain(query.order.iter().map(|sort| &sort.key))
                .any(|expr| expr.any(Expr::is_extreme));
            if is_decided || (select.group.is_empty() && !select.is_one_group()) {
                continue;
            }
            let keys: Vec<Expr> =
                select.group.iter().map(|key| select.result_named_by(key).unwrap_or(key).clone()).collect();
            for sort in query.order.iter_mut().filter(|_| has_limit && !is_compound) {
                if select.result_named_by(&sort.key).is_none() && !keys.contains(&sort.key) {
                    self.settle(&select.from, &mut sort.key);
                }
            }
            for item in &mut select.items {
                let Item::Expr(value, alias) = item else { continue };
                if !keys.contains(value) {
                    if let (Expr::Name(name), None) = (&*value, &alias) {
                        *alias = Some(name.column.clone());
                    }
                    self.settle(&select.from, value);
                }
            }
        }
    }
}

/// Finds the SELECTs that pick one row of each group, in ways that give us no column to settle.
#[derive(Default)]
struct Picks {
    has_grouped_star: bool,
    has_distinct_on: bool,
}

impl Editor for Picks {
    fn select(&mut self, select: &mut Select) {
        self.has_distinct_on |= !select.distinct_on.is_empty();
        self.has_grouped_star |= (!select.group.is_empty() || select.is_one_group())
            && select.items.iter().any(|item| matches!(item, Item::All(_)));
    }
}

/// Reads each stored table from one end.
struct Scans<'a> {
    source: &'a engine::Source,
    ctes: &'a [Cte],
    descending: bool,
}

impl Editor for Scans<'_> {
    fn join(&mut self, join: &mut Join) {
        let Source::Table(name) = &join.source else { return };
        let Some(Ok(table)) = self
            .source
            .table(name)
            .filter(|_| !self.ctes.iter().any(|cte| cte.name.eq_ignore_ascii_case(name)))
        else {
            return;
        };
        if table.storage != Storage::Ordinary {
            return;
        }
        let (is_sqlite, numbered) =
            (self.source.dialect() == Dialect::Sqlite, |at: usize| Expr::integer(at as i64 + 1));
        let keys = match () {
            _ if self.source.dialect().has_rowid(&table) => {
                vec![Expr::named(None, "_rowid_")]
            }
            _ if table.primary_key.is_empty() => (0..table.columns.len()).map(numbered).collect(),
            _ => table.primary_key.iter().copied().map(numbered).collect(),
        };
        let order = keys
            .into_iter()
            .map(|key| Sort { key, descending: self.descending, nulls_first: None })
            .collect();
        // Without the OFFSET, SQLite would merge the subquery and drop its order.
        let (limit, offset) = (is_sqlite.then(|| Expr::integer(-1)), Some(Expr::integer(0)));
        let mut whole = Select::all_of(join.source.clone());
        whole.from[0].details.schema = join.details.schema.take();
        join.alias.get_or_insert_with(|| name.clone());
        join.source = Source::Query(Box::new(Query { order, limit, offset, ..Query::selecting(whole) }));
    }
}

/// Leaves the NULLs out of each subquery of NOT IN.
struct NullSafe;

impl Editor for NullSafe {
    fn expr(&mut self, expr: &mut Expr) {
        let Expr::Apply(Op::Not, operand) = expr else { return };
        let Expr::In(subject, query) = &mut operand[0] else { return };
        let width = if let Expr::Apply(Op::Row, parts) = &**subject { parts.len() } else { 1 };
        let columns: Vec<String> = (1..=width).map(|number| format!("listed_{number}")).collect();
        let filter = Expr::all_of(columns.iter().map(|column| {
            Expr::binary(Binary::IsNot, Expr::named(None, column), Expr::Literal(Value::Null))
        }));
        let listed =
            Cte { name: "with_nulls".to_owned(), columns, query: (**query).clone(), is_recursive: false };
        let select = Select { filter, ..Select::all_of(Source::Table(listed.name.clone())) };
        **query = Query { with: vec![listed], ..Query::selecting(select) };
    }
}
