//! A pipe as a SQLite query: each operator is merged into a SELECT, or starts a new one on top of it.

mod block;
mod grouping;
mod operators;
mod reshaping;
mod scope;
mod sets;
mod sources;
mod tidy;

use super::portability::Portability;
use super::refusal::{Translated, unsupported};
use super::tables::{self, UniqueNames};
use crate::engine;
use crate::sql::query::tree::steps::Step;
use crate::sql::query::tree::{Core, Cte, Expr, Join, Query, Source};
use block::{Block, Column, unique_names};
use scope::Scope;

/// Computed columns are written out where they are used, and an operator is bound again if its block has to be sealed
/// first. So a short pipe can make a great deal of work.
const NODE_LIMIT: usize = 500_000;
/// SQLite's own limit.
const MOST_COLUMNS: usize = 2000;

fn admit_width(columns: usize) -> Translated<()> {
    if columns > MOST_COLUMNS {
        unsupported(format!("a table of more than {MOST_COLUMNS} columns"))
    } else {
        Ok(())
    }
}

/// A CTE that the pipe can see.
struct Defined {
    name: String,
    /// In SQLite a CTE hides a table of its name even in its own body, so it may need another.
    sql_name: String,
    /// Empty for a recursive one until its first arm is known.
    columns: Vec<Column>,
}

pub struct Compiler<'a> {
    source: &'a engine::Source,
    ctes: Vec<Defined>,
    cte_names: UniqueNames,
    /// They differ across the whole query, so that none can hide another.
    aliases: UniqueNames,
    nodes: usize,
    pub portability: Portability,
}

/// A pipe as far as it has been compiled, and the CTEs that it has defined.
pub type Progress = (Block, Vec<Cte>);

/// The query for the operators so far, or `None` before the FROM.
pub fn query_so_far(progress: Progress) -> Option<Query> {
    let has_started = !progress.0.columns.is_empty();
    has_started.then(|| tidy::tidied(finish(progress)))
}

fn finish((block, with): Progress) -> Query {
    Query { with, ..block.into_query() }
}

/// A pipe as something to select from, and its columns.
fn table((block, with): Progress) -> (Query, Vec<Column>) {
    let columns = block.columns.clone();
    (Query { with, ..block.into_table() }, columns)
}

impl<'a> Compiler<'a> {
    pub fn new(source: &'a engine::Source) -> Self {
        let (ctes, cte_names, aliases, nodes, portability) = Default::default();
        Self { source, ctes, cte_names, aliases, nodes, portability }
    }

    pub fn advance(
        &mut self,
        (block, with): &mut Progress,
        step: &Step,
        outer: Option<&Scope<'_>>,
    ) -> Translated<()> {
        match step {
            Step::With(ctes) => {
                ctes.iter().try_for_each(|cte| self.define(cte, outer).map(|cte| with.push(cte)))
            }
            Step::Enclosed(query) => {
                let (inner, mut inner_with) = self.pipe(query, outer)?;
                with.append(&mut inner_with);
                *block = Block { ranges: Vec::new(), ..inner };
                Ok(())
            }
            _ => self.apply(block, step, outer).and_then(|()| admit_width(block.columns.len())),
        }
    }

    fn pipe(&mut self, query: &Query, outer: Option<&Scope<'_>>) -> Translated<Progress> {
        let (visible, mut progress) = (self.ctes.len(), Progress::default());
        match &query.first {
            Core::Select(select) => progress.0 = self.standard(select, &query.order, outer)?,
            _ => query.steps().iter().try_for_each(|step| self.advance(&mut progress, step, outer))?,
        }
        self.ctes.truncate(visible);
        Ok(progress)
    }

    fn fresh_cte_name(&mut self, wanted: &str) -> String {
        self.cte_names.fresh_beside(wanted, |name| tables::exists(self.source, name))
    }

    fn define(&mut self, cte: &Cte, outer: Option<&Scope<'_>>) -> Translated<Cte> {
        let sql_name = self.fresh_cte_name(&cte.name);
        let defined = |columns| Defined { name: cte.name.clone(), sql_name: sql_name.clone(), columns };
        let visible = self.ctes.len();
        self.ctes.extend(cte.is_recursive.then(|| defined(Vec::new())));
        let progress = self.pipe(&cte.query, outer)?;
        let (query, columns) = table(progress);
        if query.reads_table(&sql_name) && (query.rest.is_empty() || query.limit.is_some()) {
            return unsupported("a recursive CTE that does not end in its UNION");
        }
        query.visit(&mut |part: &Expr| {
            if matches!(part, Expr::Name(_))
                && outer.iter().flat_map(|outer| outer.outward()).any(|scope| scope.owns(part))
            {
                self.portability
                    .note("correlated_cte", "in GoogleSQL a CTE cannot read an outer query's columns");
            }
        });
        self.ctes.truncate(visible);
        self.ctes.push(defined(columns));
        Ok(Cte { name: sql_name, columns: Vec::new(), query, is_recursive: true })
    }

    /// Tells the recursive CTE that is being defined what its first arm gives.
    fn declare_recursion(&mut self, first_arm: &[Column]) -> Option<usize> {
        let at = self.ctes.iter().rposition(|cte| cte.columns.is_empty())?;
        self.ctes[at].columns = first_arm.to_vec();
        Some(at)
    }

    /// Counts parts of the query that are about to be made.
    fn spend(&mut self, nodes: usize) -> Translated<()> {
        self.nodes = self.nodes.saturating_add(nodes);
        if self.nodes > NODE_LIMIT { unsupported("a query of this size") } else { Ok(()) }
    }

    fn seal(&mut self, block: &mut Block) {
        block.seal(self.aliases.fresh("piped"));
    }

    /// A block that reads all of a compiled pipe.
    fn over(&mut self, query: Query, columns: Vec<Column>, alias: &str) -> Block {
        let source = Source::Query(Box::new(query));
        let names = unique_names(&columns);
        Block::over(Join::of(source, Some(self.aliases.fresh(alias))), columns, &names)
    }
}
