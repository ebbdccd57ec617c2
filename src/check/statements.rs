//! The queries within what people hand in: a view's definition, or a model with the names of a warehouse.

use std::borrow::Cow;

use super::options::Options;
use super::{Case, writes};
use crate::engine::Source;
use crate::sql::statements;
use crate::support::error::Result;

/// The case with two views as their queries, and without a database before a table's name where that cannot be run.
pub fn as_queries<'c>(source: &Source, case: &'c Case, options: &Options) -> Result<Cow<'c, Case>> {
    let (mut case, dialects) = (Cow::Borrowed(case), source.dialects());
    if let [Some(reference), Some(candidate)] =
        [0, 1].map(|side| statements::view(dialects[side], &case.queries[side]))
    {
        let queries = [reference, candidate].map(|view| view.as_query(options.column_names));
        case.to_mut().queries = queries;
    }
    for (side, dialect) in dialects.into_iter().enumerate() {
        if let Some(plain) = statements::without_embeds(dialect, &case.queries[side]) {
            case.to_mut().queries[side] = plain;
        }
        let Some(plain) = statements::without_databases(dialect, &case.queries[side]) else {
            continue;
        };
        let own = source.of_side(side);
        own.allow(options.limits()?)?;
        if !writes::is_taken(own, &case.queries[side]) {
            case.to_mut().queries[side] = plain;
        }
    }
    Ok(case)
}
