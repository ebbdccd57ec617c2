//! What a name means in one SELECT, by SQLite's rules.

use std::collections::HashMap;

use crate::pipe::refusal::{Translated, invalid, unsupported};
use crate::pipe::tables::same_name;
use crate::sql::query::tree::{Binary, Expr, JoinKind, Name, Op, Slot};
use crate::sql::tokens::ROWID_NAMES;
use crate::sql::tokens::is_simple_name;

pub type Named = Vec<(String, Expr)>;

/// One source of a FROM clause.
pub struct Range {
    pub name: Option<String>,
    pub columns: Named,
    /// Whether it is a table or a view.
    pub is_stored: bool,
    pub rowid: Option<Slot>,
}

#[derive(Default)]
pub struct Names<'a> {
    pub ranges: Vec<Range>,
    /// What `*` gives, in which a column of USING stands once.
    pub columns: Named,
    /// The results that have an alias.
    pub aliases: Named,
    pub outer: Option<&'a Names<'a>>,
}

pub fn find<'n>(named: &'n Named, name: &str) -> Option<&'n Expr> {
    named.iter().find(|(own, _)| same_name(own, name)).map(|(_, expr)| expr)
}

/// What SQLite calls the column at a position of a subquery: a name that is taken gets `:1`, `:2` and so on.
pub fn in_subquery(name: &str, at: usize, is_taken: impl Fn(&str) -> bool) -> String {
    let name = if ["true", "false"].iter().any(|word| same_name(word, name)) {
        format!("column{}", at + 1)
    } else {
        name.to_owned()
    };
    let stem = name.trim_end_matches(|own: char| own.is_ascii_digit()).strip_suffix(':').unwrap_or(&name);
    let numbered = (1..).map(|number| format!("{stem}:{number}"));
    [name.clone()].into_iter().chain(numbered).find(|own| !is_taken(own)).unwrap_or_default()
}

impl<'a> Names<'a> {
    /// Whether a subquery or a CTE in sight has a column whose name is not a plain word.
    pub fn has_computed_name(&self) -> bool {
        let ranges = std::iter::successors(Some(self), |names| names.outer).flat_map(|names| &names.ranges);
        ranges
            .filter(|range| !range.is_stored)
            .flat_map(|range| &range.columns)
            .any(|(name, _)| !is_simple_name(name))
    }

    pub fn within(outer: Option<&'a Self>) -> Self {
        Self { outer, ..Self::default() }
    }

    pub fn ranges_named(&self, table: Option<&str>) -> impl Iterator<Item = &Range> {
        let fits = move |range: &&Range| {
            table.is_none_or(|table| range.name.as_ref().is_some_and(|own| same_name(own, table)))
        };
        self.ranges.iter().filter(fits)
    }

    fn column(&self, name: &Name) -> Option<Expr> {
        let ranges = || self.ranges_named(name.table.as_deref());
        let declared = match name.table {
            Some(_) => ranges().find_map(|range| find(&range.columns, &name.column)),
            None => find(&self.columns, &name.column),
        };
        let is_rowid = || ROWID_NAMES.iter().any(|rowid| same_name(rowid, &name.column));
        declared
            .cloned()
            .or_else(|| ranges().find_map(|range| range.rowid).filter(|_| is_rowid()).map(Expr::Cell))
    }

    /// SQLite has prepared the query, so the first column that fits is the only one.
    pub fn resolve(&self, name: &Name) -> Translated<Expr> {
        for (level, names) in std::iter::successors(Some(self), |names| names.outer).enumerate() {
            if let Some(column) = names.column(name) {
                return Ok(column);
            }
            match find(&names.aliases, &name.column).filter(|_| name.table.is_none()) {
                Some(result) if level > 0 && result.any(|part| part.is_aggregate() || part.is_window()) => {
                    return unsupported(format!(
                        "a subquery's use of the outer query's aggregate {}",
                        name.column
                    ));
                }
                Some(result) => return Ok(result.clone()),
                None => {}
            }
        }
        match (&name.table, name.quote, name.column.to_ascii_uppercase().as_str()) {
            (None, Some('"'), _) => Ok(Expr::text(&name.column)),
            (None, None, word @ ("TRUE" | "FALSE")) => Ok(Expr::Keyword(word.to_owned())),
            _ => unsupported(format!("the hidden column {}", name.column)),
        }
    }

    /// Adds the right side of a join, and returns the condition that its `shared` columns make.
    pub fn join(
        &mut self,
        mut right: Self,
        kind: JoinKind,
        shared: &[String],
        collations: &HashMap<Slot, String>,
    ) -> Translated<Option<Expr>> {
        let mut equalities = Vec::new();
        for name in shared {
            let position = |columns: &Named| columns.iter().position(|(own, _)| same_name(own, name));
            let Some((at, other)) = position(&self.columns).zip(position(&right.columns)) else {
                return invalid(format!("USING names {name}, which is not on both sides"));
            };
            let (left, (_, right)) = (self.columns[at].1.clone(), right.columns.remove(other));
            equalities.push(Expr::binary(Binary::Equal, left.clone(), right.clone()));
            self.columns[at].1 = match kind {
                JoinKind::Right => right,
                JoinKind::Full => {
                    // Unlike a COALESCE that is written, SQLite's own keeps the collation of its left side.
                    let collation = left.slots().first().and_then(|slot| collations.get(slot)).cloned();
                    let either = Expr::call("coalesce", vec![left, right]);
                    collation.into_iter().fold(either, |own, name| Expr::Apply(Op::Collate(name), vec![own]))
                }
                _ => left,
            };
        }
        self.columns.append(&mut right.columns);
        self.ranges.append(&mut right.ranges);
        Ok(Expr::all_of(equalities))
    }
}
