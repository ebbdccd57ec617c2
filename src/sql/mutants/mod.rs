//! Plausible mistakes of a query: each is one edit of its tree, of a kind that people and models make.

mod clauses;
mod exprs;
mod rewrites;
mod sources;

use itertools::Itertools;
use rand::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sql::closure::Catalog;
use crate::sql::query::{self, Printer};
use crate::support::json_names::display_as_in_json;

/// Each mistake is a copy of the whole query, so the work grows with the square of its length.
const TOKEN_LIMIT: usize = 2000;
/// A query with more mistakes than this gets a sample of them.
pub const MISTAKE_LIMIT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MistakeKind {
    Operator,
    Constant,
    Distinct,
    JoinKind,
    JoinKey,
    Aggregate,
    Grouping,
    Order,
    Limit,
    Column,
    Predicate,
    Subquery,
    SetOperation,
}

display_as_in_json!(MistakeKind);

pub struct Mistake {
    pub kind: MistakeKind,
    pub sql: String,
}

/// Other forms of one node of a tree.
type Variants<T> = Vec<(MistakeKind, T)>;

fn edited<T: Clone>(original: &T, change: impl FnOnce(&mut T)) -> T {
    let mut copy = original.clone();
    change(&mut copy);
    copy
}

/// Copies of `whole`, each with one variant of a part in its place.
fn placed<W: Clone, P>(whole: &W, variants: Variants<P>, put: impl Fn(&mut W, P)) -> Variants<W> {
    variants.into_iter().map(|(kind, part)| (kind, edited(whole, |copy| put(copy, part)))).collect()
}

/// The mistakes that the engine prepares, or why the query has none. Some may mean the same as the query.
pub fn of(
    catalog: &dyn Catalog,
    sql: &str,
    is_prepared: impl Fn(&str) -> bool,
) -> Result<Vec<Mistake>, String> {
    let (dialect, printer) = (catalog.dialect(), Printer::of(catalog.dialect()));
    if dialect.scan(sql).count() > TOKEN_LIMIT {
        return Err(format!("it is longer than {TOKEN_LIMIT} tokens"));
    }
    let tree = query::parse_in(dialect, sql).ok_or("its structure could not be read")?;
    let own = printer.query(&tree);
    let mut mistakes = clauses::of_query(catalog, &tree)
        .into_iter()
        .map(|(kind, tree)| Mistake { kind, sql: printer.query(&tree) })
        .unique_by(|mistake| mistake.sql.clone())
        .filter(|mistake| mistake.sql != own && is_prepared(&mistake.sql))
        .collect_vec();
    if mistakes.len() > MISTAKE_LIMIT {
        mistakes.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(0));
        mistakes.truncate(MISTAKE_LIMIT);
    }
    Ok(mistakes)
}
