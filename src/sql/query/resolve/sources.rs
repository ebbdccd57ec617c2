//! The FROM clause: tables, views, CTEs and the joins between them.

use super::{Names, Relation, Resolver, UNKNOWN, find, renamed};
use crate::data::schema::Storage;
use crate::data::value::Value;
use crate::sql::query::lower;
use crate::sql::query::model::{Clause, Formula, tally};
use crate::sql::query::tree::{Binary, Constraint, Cte, Expr, Join, JoinKind, Slot, Source};
use crate::sql::statements;

impl Resolver<'_> {
    pub(super) fn joins(&mut self, joins: &[Join], names: &mut Names<'_>, needs: &mut Vec<Formula>) {
        let (mut tables, printer) = (Vec::new(), self.model.printer());
        for join in joins {
            let earlier = names.sources.len();
            let mut own = self.source(join, names);
            match &join.constraint {
                Constraint::On(condition) => own.extend(self.conjuncts(Clause::On, "ON", condition, names)),
                Constraint::Using(_) | Constraint::Natural => {
                    own.extend(self.shared_columns(join, names, earlier))
                }
                Constraint::None => {}
            }
            let is_outer = matches!(join.kind, JoinKind::Left | JoinKind::Right | JoinKind::Full);
            let name = if let Source::Table(name) = &join.source {
                name.to_ascii_lowercase()
            } else {
                "()".to_owned()
            };
            tables.push(if is_outer { format!("{} {name}", join.kind.words()) } else { name });
            // Even an outer join gets its partner here. Mutations take it away.
            needs.extend(own);
        }
        tables.sort();
        self.note_part(Clause::From, tables.join(", "), || format!("FROM {}", printer.joins(joins)));
    }

    fn shared_columns(&mut self, join: &Join, names: &Names<'_>, earlier: usize) -> Vec<Formula> {
        let (left, right) = names.sources.split_at(earlier);
        let is_listed = |name: &str| match &join.constraint {
            Constraint::Using(listed) => listed.iter().any(|column| column.eq_ignore_ascii_case(name)),
            _ => true,
        };
        let mut equalities = Vec::new();
        for (name, expr) in right.iter().flat_map(|(_, columns)| columns).filter(|(name, _)| is_listed(name))
        {
            if let Some(other) = left.iter().find_map(|(_, columns)| find(columns, name)) {
                let equality = Expr::binary(Binary::Equal, other.clone(), expr.clone());
                self.note_part(Clause::On, format!(" {}", self.model.key_of(&equality)), || {
                    format!("USING ({name})")
                });
                equalities.push(self.atom(&equality, None));
            }
        }
        equalities
    }

    /// Adds a source's columns to `names`, and returns what its rows need.
    fn source(&mut self, join: &Join, names: &mut Names<'_>) -> Vec<Formula> {
        let (name, relation) = match &join.source {
            Source::Table(name) => {
                let qualified = join.details.schema.as_ref().and_then(|schema| {
                    self.stored(&format!("{schema}.{name}")).or_else(|| self.stored(name))
                });
                (name.as_str(), qualified.or_else(|| self.named(name, names.outer)).unwrap_or_default())
            }
            Source::Query(query) if join.details.is_lateral => ("", self.query(query, Some(names))),
            Source::Query(query) => ("", self.query(query, names.outer)),
            Source::Function(name, arguments) => {
                let mut needs = Vec::new();
                let document =
                    arguments.iter().map(|argument| self.value(argument, names, &mut needs)).collect();
                let (own_names, first) = self.model.dialect.first_row(name, document);
                self.note_value(&first);
                let columns =
                    own_names.into_iter().chain(join.alias.as_deref().filter(|_| own_names[0] == name));
                let columns = columns.map(|own| (own.to_owned(), first.clone())).collect();
                (name.as_str(), Relation { columns, needs })
            }
            Source::Nested(joins) => {
                let mut needs = Vec::new();
                self.joins(joins, names, &mut needs);
                return needs;
            }
        };
        let relation = renamed(relation, &join.details.columns);
        names.sources.push((join.alias.as_deref().unwrap_or(name).to_owned(), relation.columns));
        relation.needs
    }

    fn named(&mut self, name: &str, outer: Option<&Names<'_>>) -> Option<Relation> {
        let is_visible = |cte: &&Cte| cte.is_recursive || !self.expanding.contains(&cte.name);
        if let Some(mut cte) =
            self.ctes.iter().filter(is_visible).rfind(|cte| cte.name.eq_ignore_ascii_case(name)).cloned()
        {
            let depth = self.expanding.iter().filter(|open| **open == cte.name).count();
            if depth > 1 {
                return None;
            } else if depth == 1 {
                cte.query.rest.clear();
            }
            self.expanding.push(cte.name);
            let mut relation = renamed(self.query(&cte.query, outer), &cte.columns);
            self.expanding.pop();
            if depth == 1 || !cte.query.rest.is_empty() {
                // A constant in a recursive CTE's first arm is likely to start a count of its steps.
                for (_, expr) in
                    relation.columns.iter_mut().filter(|(_, e)| matches!(e, Expr::Literal(Value::Integer(_))))
                {
                    *expr = tally(expr.clone());
                }
            }
            return Some(relation);
        }
        self.stored(name)
    }

    /// A view or a table.
    fn stored(&mut self, name: &str) -> Option<Relation> {
        let dialect = self.model.dialect;
        if let Some(view) = self.views.iter().find(|view| view.name.eq_ignore_ascii_case(name)) {
            let (listed, body) = statements::view_parts(dialect, &view.sql)?;
            let columns =
                dialect.scan(listed).filter(|own| !own.is(",")).map(|own| own.unquoted().into_owned());
            let columns: Vec<String> = columns.collect();
            let (query, hidden) = (lower::parse_in(dialect, body)?, std::mem::take(&mut self.ctes));
            let relation = renamed(self.query(&query, None), &columns);
            self.ctes = hidden;
            return Some(relation);
        }
        let table = self.scope.table_named(name)?;
        let definition = &self.scope.tables[table].table;
        let mut relation = match &definition.storage {
            Storage::IndexOf(content) => self.base_table(self.scope.table_named(content)?),
            _ => self.base_table(table),
        };
        if definition.storage != Storage::Ordinary {
            // A full-text table's own name stands for its text in a MATCH.
            let text = definition.columns.get(1).and_then(|column| find(&relation.columns, &column.name));
            relation.columns.extend(text.cloned().map(|text| (definition.name.clone(), text)));
        }
        Some(relation)
    }

    pub(super) fn base_table(&mut self, table: usize) -> Relation {
        let (scoped, instance) = (&self.scope.tables[table], self.model.add_instance(table));
        let cell = |at| {
            scoped.active.binary_search(&at).map_or(UNKNOWN, |column| Expr::Cell(Slot { instance, column }))
        };
        let columns =
            scoped.table.columns.iter().enumerate().map(|(at, column)| (column.name.clone(), cell(at)));
        let mut names = Names { sources: vec![(String::new(), columns.collect())], ..Names::default() };
        let mut needs = vec![Formula::Row(instance)];
        for (at, column) in scoped.table.columns.iter().enumerate() {
            if let Some(expression) =
                column.generated.as_deref().and_then(|sql| lower::parse_condition(self.model.dialect, sql))
            {
                names.sources[0].1[at].1 = self.value(&expression, &names, &mut needs);
            }
        }
        Relation { columns: names.sources.remove(0).1, needs }
    }
}
