//! The sources whose rows SQLite hands on in an order that the query itself has set.

use super::arms::{self, Arm};
use super::level::Level;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token};

/// The name of the CTE whose body opens at a position, if that is one.
pub fn cte_at<'t, 'a>(tokens: &'t [Token<'a>], open: usize) -> Option<&'t Token<'a>> {
    let word = tokens[..open].iter().rposition(|own| !own.is_any(&["NOT", "MATERIALIZED"]))?;
    let head = tokens.get(..word).filter(|_| tokens[word].is("AS"))?;
    match head.last()?.is(")") {
        true => head[..head.iter().rposition(|own| own.is("("))?].last(),
        false => head.last(),
    }
}

/// Whether a FROM clause has one source.
fn is_single(from: &[Token<'_>]) -> bool {
    !tokens::outermost(from).any(|(_, token)| token.is_any(&[",", "JOIN"]))
}

pub fn is_recursive(name: &Token<'_>, body: &[Token<'_>]) -> bool {
    arms::of(body).iter().skip(1).any(|arm| arm.clause("FROM").iter().any(|own| own.names(&name.unquoted())))
}

/// Whether a CTE reads nothing but itself, so that its rows come in the order in which it makes them.
pub fn is_counter(name: &Token<'_>, body: &[Token<'_>]) -> bool {
    let reads_only_itself = |arm: &Arm<'_, '_>| {
        let from = arm.clause("FROM");
        is_single(from) && from.first().is_none_or(|first| first.names(&name.unquoted()))
    };
    is_recursive(name, body) && arms::of(body).iter().all(reads_only_itself)
}

/// Whether the one source of a SELECT is sorted, counts, or walks a document. People rely on an aggregate keeping
/// that order, and SQLite keeps a subquery's ORDER BY for the purpose.
pub fn has_ordered_source(whole: &[Token<'_>], arm: Arm<'_, '_>) -> bool {
    let from = arm.clause("FROM");
    let is_sorted = |body: &[Token<'_>]| Level::of_query(Dialect::Sqlite, body).order.is_some();
    let is_ordered_cte = |open: usize| {
        let (name, body) = (cte_at(whole, open), tokens::enclosed(whole, open));
        name.is_some_and(|name| {
            name.names(&from[0].unquoted()) && (is_sorted(body) || is_counter(name, body))
        })
    };
    !from.is_empty()
        && is_single(from)
        && match arms::opens_query(from, 0) {
            true => is_sorted(tokens::enclosed(from, 0)),
            false => {
                from[0].is_any(&["json_each", "jsonb_each"])
                    || (0..whole.len()).filter(|&at| arms::opens_query(whole, at)).any(is_ordered_cte)
            }
        }
}
