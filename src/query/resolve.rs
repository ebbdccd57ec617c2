//! Follows names through aliases, views, CTEs and subqueries down to base columns, filling in a [`Model`].

use itertools::Itertools;

use super::lower;
use super::model::{Atom, Clause, Formula, Model, Part, flattened, is_tally, tally};
use super::print::Printer;
use super::tree::{
    Binary, Call, Constraint, Core, Cte, Expr, Item, Join, JoinKind, Name, Op, Query, Select, SetOp, Slot,
    Source, Window,
};
use crate::schema::{Scope, Storage, ddl};
use crate::value::Value;

/// Views and CTEs are expanded at each use, which can double the work at each level. Past these, we stop.
const QUERY_LIMIT: usize = 200;
const NODE_LIMIT: usize = 400;

const UNKNOWN: Expr = Expr::Literal(Value::Null);

type Columns = Vec<(String, Expr)>;

#[derive(Default)]
struct Relation {
    columns: Columns,
    needs: Vec<Formula>,
}

/// The names that one SELECT can see.
#[derive(Default)]
struct Names<'a> {
    sources: Vec<(String, Columns)>,
    aliases: Columns,
    outer: Option<&'a Names<'a>>,
}

fn find<'c>(columns: &'c Columns, name: &str) -> Option<&'c Expr> {
    columns.iter().find(|(column, _)| column.eq_ignore_ascii_case(name)).map(|(_, expr)| expr)
}

impl Names<'_> {
    fn lookup(&self, name: &Name) -> Option<&Expr> {
        let fits = |alias: &str| name.table.as_ref().is_none_or(|table| table.eq_ignore_ascii_case(alias));
        let mut sources = self.sources.iter().filter(|(alias, _)| fits(alias));
        sources
            .find_map(|(_, columns)| find(columns, &name.column))
            .or_else(|| find(&self.aliases, &name.column).filter(|_| name.table.is_none()))
            .or_else(|| self.outer?.lookup(name))
    }
}

pub struct Resolver<'a> {
    scope: &'a Scope,
    model: &'a mut Model,
    side: Option<usize>,
    /// Which arm of each union to follow.
    arm: usize,
    pub most_arms: usize,
    ctes: Vec<Cte>,
    /// The CTEs being expanded. Inside its own body, a recursive one stands for its first arm.
    expanding: Vec<String>,
    queries_left: usize,
}

fn exists(needs: Vec<Formula>) -> Formula {
    Formula::Exists(Box::new(Formula::All(needs)))
}

fn either(formula: Formula) -> Formula {
    Formula::Either(Box::new(formula))
}

fn renamed(mut relation: Relation, names: &[String]) -> Relation {
    relation.columns.iter_mut().zip(names).for_each(|(column, name)| column.0.clone_from(name));
    relation
}

impl<'a> Resolver<'a> {
    pub fn new(scope: &'a Scope, model: &'a mut Model, side: Option<usize>, arm: usize) -> Self {
        let (ctes, expanding) = Default::default();
        Self { scope, model, side, arm, most_arms: 1, ctes, expanding, queries_left: QUERY_LIMIT }
    }

    pub fn goal(&mut self, query: &Query) -> Formula {
        let relation = self.query(query, None);
        relation.columns.iter().for_each(|(_, expr)| self.note_value(expr));
        Formula::All(relation.needs)
    }

    pub fn check(&mut self, table: usize, condition: &Expr) {
        let (instance, first_atom) = (self.model.instances.len(), self.model.atoms.len());
        let holds = self.row_condition(table, condition);
        self.model.add_law(instance, Formula::Not(Box::new(holds)), first_atom);
    }

    pub fn row_condition(&mut self, table: usize, condition: &Expr) -> Formula {
        let sources = vec![(self.scope.tables[table].table.name.clone(), self.base_table(table).columns)];
        self.condition(condition, &Names { sources, ..Names::default() })
    }

    /// An assertion that filters one table is a law for that table's rows. Others only give hints.
    pub fn assertion(&mut self, query: &Query) {
        let first_atom = self.model.atoms.len();
        let needs = self.query(query, None).needs;
        let is_grouped = |core: &Core| matches!(core, Core::Select(select) if select.having.is_some());
        if let [Formula::Row(instance), rest @ ..] = needs.as_slice()
            && !rest.iter().any(|need| matches!(need, Formula::Row(_)))
            && !query.cores().any(is_grouped)
        {
            self.model.add_law(*instance, Formula::All(rest.to_vec()), first_atom);
        }
    }

    fn note_part(&mut self, clause: Clause, key: String, text: impl FnOnce() -> String) {
        if let Some(parts) = self.side.map(|side| &mut self.model.parts[side])
            && !key.is_empty()
            && !parts.iter().any(|part| part.clause == clause && part.key == key)
        {
            parts.push(Part { clause, key, text: text() });
        }
    }

    fn note_value(&mut self, resolved: &Expr) {
        if self.side.is_some() {
            self.model.values.push(flattened(resolved));
            // Flattening drops what a count counts.
            resolved.walk(&mut |part| match part {
                Expr::Call(call) if call.name == "count" => {
                    self.model.values.extend(call.arguments.iter().map(flattened))
                }
                _ => {}
            });
        }
    }

    fn note_size(&mut self, expr: &Expr) {
        if let (Expr::Literal(literal), Some(_)) = (expr, self.side) {
            let size = literal.to_number().and_then(|number| number.as_f64());
            self.model.sizes.extend(size.filter(|&size| size >= 1.0).map(|size| size as usize));
        }
    }

    fn keys_of<'e>(&self, resolved: impl IntoIterator<Item = &'e Expr>) -> String {
        resolved.into_iter().map(|expr| self.model.key_of(expr)).join(", ")
    }

    fn query(&mut self, query: &Query, outer: Option<&Names<'_>>) -> Relation {
        if self.queries_left == 0 {
            return Relation::default();
        }
        self.queries_left -= 1;
        let visible = self.ctes.len();
        self.ctes.extend(query.with.iter().cloned());
        let mut relation = self.core(&query.first, query, outer);
        let unions = query.rest.iter().filter(|(op, _)| matches!(op, SetOp::Union | SetOp::UnionAll)).count();
        self.most_arms = self.most_arms.max(unions + 1);
        let mut union = 0;
        for (op, core) in &query.rest {
            self.note_part(Clause::SetOperation, op.words().to_owned(), || op.words().to_owned());
            let mut right = self.core(core, query, outer);
            let pairs = relation.columns.iter().zip(&right.columns);
            let alike = pairs
                .map(|((_, a), (_, b))| self.atom(&Expr::binary(Binary::Equal, a.clone(), b.clone()), None));
            let alike: Vec<Formula> = alike.collect();
            if matches!(op, SetOp::Union | SetOp::UnionAll) {
                union += 1;
                if union == self.arm % (unions + 1) {
                    right =
                        renamed(right, &relation.columns.iter().map(|(name, _)| name.clone()).collect_vec());
                    std::mem::swap(&mut relation, &mut right);
                }
            }
            right.needs.extend(alike);
            relation.needs.push(match op {
                SetOp::Intersect => Formula::All(right.needs),
                SetOp::Except => Formula::Not(Box::new(exists(right.needs))),
                SetOp::Union | SetOp::UnionAll => either(exists(right.needs)),
            });
        }
        self.ctes.truncate(visible);
        self.note_limit(query);
        relation
    }

    fn note_limit(&mut self, query: &Query) {
        let text = Printer::PLAIN.limit(query).trim_start().to_owned();
        self.note_part(Clause::Limit, text.clone(), || text);
        query.limit.iter().chain(&query.offset).for_each(|size| self.note_size(size));
        if let (Some(Expr::Literal(Value::Integer(limit))), Some(Expr::Literal(Value::Integer(offset)))) =
            (&query.limit, &query.offset)
        {
            self.note_size(&Expr::integer(limit.saturating_add(*offset)));
        }
    }

    fn core(&mut self, core: &Core, query: &Query, outer: Option<&Names<'_>>) -> Relation {
        let mut names = Names { outer, ..Names::default() };
        let mut needs = Vec::new();
        let select = match core {
            Core::Select(select) => select,
            Core::Pipe(_) => return Relation::default(),
            Core::Values(rows) => {
                self.most_arms = self.most_arms.max(rows.len());
                let row = rows[self.arm % rows.len()].iter().enumerate();
                let columns =
                    row.map(|(at, expr)| (format!("column{}", at + 1), self.value(expr, &names, &mut needs)));
                return Relation { columns: columns.collect(), needs };
            }
        };
        self.joins(&select.from, &mut names, &mut needs);
        let columns = self.select_list(select, &names, &mut needs);
        names.aliases.clone_from(&columns);
        for (clause, word, condition) in
            [(Clause::Where, "WHERE", &select.filter), (Clause::Having, "HAVING", &select.having)]
        {
            needs.extend(
                condition.iter().flat_map(|condition| self.conjuncts(clause, word, condition, &names)),
            );
        }
        let group = select.group.iter().map(|key| self.key(key, &names, &mut needs)).collect_vec();
        self.note_part(Clause::GroupBy, self.keys_of(&group), || {
            format!("GROUP BY {}", Printer::PLAIN.list(&select.group))
        });
        let mut order = String::new();
        for sort in &query.order {
            let key = self.key(&sort.key, &names, &mut needs);
            order += &format!("{} {} {:?},", self.model.key_of(&key), sort.descending, sort.nulls_first);
        }
        self.note_part(Clause::OrderBy, order, || format!("ORDER BY {}", Printer::PLAIN.sorts(&query.order)));
        select.windows.iter().for_each(|(_, window)| self.note_frame(window));
        Relation { columns, needs }
    }

    fn select_list(&mut self, select: &Select, names: &Names<'_>, needs: &mut Vec<Formula>) -> Columns {
        let mut columns = Columns::new();
        for item in &select.items {
            match item {
                Item::All(table) => {
                    let fits =
                        |alias: &str| table.as_ref().is_none_or(|table| table.eq_ignore_ascii_case(alias));
                    columns.extend(
                        names
                            .sources
                            .iter()
                            .filter(|(alias, _)| fits(alias))
                            .flat_map(|(_, all)| all.clone()),
                    );
                }
                Item::Expr(expr, alias) => {
                    let own_name = if let Expr::Name(name) = expr { name.column.as_str() } else { "" };
                    columns.push((
                        alias.as_deref().unwrap_or(own_name).to_owned(),
                        self.value(expr, names, needs),
                    ));
                }
            }
        }
        let key = self.keys_of(columns.iter().map(|(_, expr)| expr));
        let text = || Printer::PLAIN.select_list(select);
        let in_aggregate =
            |(_, expr): &(String, Expr)| expr.any(|part| matches!(part, Expr::Call(call) if call.distinct));
        if select.distinct || columns.iter().any(in_aggregate) {
            self.note_part(Clause::Distinct, "DISTINCT".to_owned(), text);
        }
        self.note_part(Clause::Select, key, text);
        columns
    }

    /// A term of GROUP BY or ORDER BY, where a number or a bare alias means a result column.
    fn key(&mut self, term: &Expr, names: &Names<'_>, needs: &mut Vec<Formula>) -> Expr {
        let result = match term {
            Expr::Literal(Value::Integer(position @ 1..)) => {
                names.aliases.get(*position as usize - 1).map(|(_, e)| e)
            }
            Expr::Name(Name { table: None, column, .. }) => find(&names.aliases, column),
            _ => None,
        };
        let resolved = result.cloned().unwrap_or_else(|| self.value(term, names, needs));
        self.note_value(&resolved);
        resolved
    }

    fn joins(&mut self, joins: &[Join], names: &mut Names<'_>, needs: &mut Vec<Formula>) {
        let mut tables = Vec::new();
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
        self.note_part(Clause::From, tables.join(", "), || format!("FROM {}", Printer::PLAIN.joins(joins)));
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
            Source::Table(name) => (name.as_str(), self.named(name, names.outer).unwrap_or_default()),
            Source::Query(query) => ("", self.query(query, names.outer)),
            Source::Function(name, arguments) => {
                let mut needs = Vec::new();
                let document =
                    arguments.iter().map(|argument| self.value(argument, names, &mut needs)).collect();
                // The first element stands for them all.
                let element = Expr::binary(
                    Binary::JsonText,
                    Expr::call("json_extract", with_path(document)),
                    Expr::integer(0),
                );
                self.note_value(&element);
                (
                    name.as_str(),
                    Relation {
                        columns: ["value", "atom"].map(|n| (n.to_owned(), element.clone())).into(),
                        needs,
                    },
                )
            }
            Source::Nested(joins) => {
                let mut needs = Vec::new();
                self.joins(joins, names, &mut needs);
                return needs;
            }
        };
        names.sources.push((join.alias.as_deref().unwrap_or(name).to_owned(), relation.columns));
        relation.needs
    }

    fn named(&mut self, name: &str, outer: Option<&Names<'_>>) -> Option<Relation> {
        if let Some(mut cte) = self.ctes.iter().rfind(|cte| cte.name.eq_ignore_ascii_case(name)).cloned() {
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
        if let Some(view) = self.scope.views.iter().find(|view| view.name.eq_ignore_ascii_case(name)) {
            let (columns, body) = ddl::view_parts(&view.sql)?;
            let (query, hidden) = (lower::parse(body)?, std::mem::take(&mut self.ctes));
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

    fn base_table(&mut self, table: usize) -> Relation {
        let (scoped, instance) = (&self.scope.tables[table], self.model.add_instance(table));
        let cell = |at| {
            scoped.active.binary_search(&at).map_or(UNKNOWN, |column| Expr::Cell(Slot { instance, column }))
        };
        let columns =
            scoped.table.columns.iter().enumerate().map(|(at, column)| (column.name.clone(), cell(at)));
        let mut names = Names { sources: vec![(String::new(), columns.collect())], ..Names::default() };
        let mut needs = vec![Formula::Row(instance)];
        for (at, column) in scoped.table.columns.iter().enumerate() {
            if let Some(expression) = column.generated.as_deref().and_then(lower::parse_condition) {
                names.sources[0].1[at].1 = self.value(&expression, &names, &mut needs);
            }
        }
        Relation { columns: names.sources.remove(0).1, needs }
    }

    fn conjuncts(&mut self, clause: Clause, word: &str, condition: &Expr, names: &Names<'_>) -> Vec<Formula> {
        let resolve = |conjunct: &Expr| {
            let first_atom = self.model.atoms.len();
            let formula = self.condition(conjunct, names);
            let key = format!(
                "{} {}",
                shape(conjunct),
                self.model.atoms[first_atom..].iter().map(|atom| &atom.key).join("; ")
            );
            self.note_part(clause, key, || format!("{word} {}", Printer::PLAIN.expr(conjunct)));
            formula
        };
        condition.conjuncts().into_iter().map(resolve).collect()
    }

    fn condition(&mut self, expr: &Expr, names: &Names<'_>) -> Formula {
        let mark = if let Expr::Apply(Op::Mark(mark), _) = expr { Some(*mark) } else { None };
        let mut needs = Vec::new();
        let test = match expr.unmarked() {
            Expr::Apply(Op::Binary(op @ (Binary::And | Binary::Or)), sides) => {
                let sides = sides.iter().map(|side| self.condition(side, names)).collect();
                if *op == Binary::And { Formula::All(sides) } else { Formula::Any(sides) }
            }
            Expr::Apply(Op::Not, operand) => Formula::Not(Box::new(self.condition(&operand[0], names))),
            Expr::Exists(query) => exists(self.query(query, Some(names)).needs),
            Expr::In(subject, query) => {
                let subjects = match self.value(subject, names, &mut needs) {
                    Expr::Apply(Op::Row, parts) => parts,
                    single => vec![single],
                };
                let mut relation = self.query(query, Some(names));
                for (subject, (_, column)) in subjects.into_iter().zip(relation.columns) {
                    relation.needs.push(self.atom(&Expr::binary(Binary::Equal, subject, column), None));
                }
                exists(relation.needs)
            }
            test => {
                let resolved = self.operands(test, names, &mut needs);
                self.atom(&resolved, mark)
            }
        };
        if needs.is_empty() { test } else { Formula::Given(needs, Box::new(test)) }
    }

    fn atom(&mut self, resolved: &Expr, mark: Option<usize>) -> Formula {
        let (expr, key) = (flattened(resolved), self.model.key_of(resolved));
        if expr.any(is_tally) {
            expr.children().into_iter().for_each(|side| self.note_size(side));
        }
        self.model.atoms.push(Atom { slots: expr.slots(), expr, key, mark, side: self.side });
        Formula::Atom(self.model.atoms.len() - 1)
    }

    /// The expression over base columns. What its subqueries and branches ask goes to `needs`.
    fn value(&mut self, expr: &Expr, names: &Names<'_>, needs: &mut Vec<Formula>) -> Expr {
        let resolved = match expr.unmarked() {
            Expr::Exists(_) | Expr::In(..) => {
                needs.push(either(self.condition(expr, names)));
                return Expr::integer(1);
            }
            Expr::Apply(Op::Binary(Binary::And), _)
                if expr.conjuncts().iter().all(|part| part.unmarked().is_test()) =>
            {
                // Wanted as a whole, a conjunction comes out true as often as false.
                let mut branches = Vec::new();
                let resolved = self.operands(expr, names, &mut branches);
                let tests = branches
                    .into_iter()
                    .map(|need| if let Formula::Either(test) = need { *test } else { need });
                needs.push(either(Formula::All(tests.collect())));
                resolved
            }
            other => self.operands(other, names, needs),
        };
        if expr.unmarked().is_test() {
            let mark = if let Expr::Apply(Op::Mark(mark), _) = expr { Some(*mark) } else { None };
            needs.push(either(self.atom(&resolved, mark)));
        }
        resolved
    }

    fn operands(&mut self, expr: &Expr, names: &Names<'_>, needs: &mut Vec<Formula>) -> Expr {
        let mut resolved = match expr {
            Expr::Name(name) => return column(name, names),
            Expr::Scalar(query) => {
                let relation = self.query(query, Some(names));
                needs.extend(relation.needs);
                return relation.columns.into_iter().next().map_or(UNKNOWN, |(_, first)| first);
            }
            other => other.clone(),
        };
        for child in resolved.children_mut() {
            *child = self.value(child, names, needs);
        }
        match &resolved {
            Expr::Call(call) => self.note_call(call),
            Expr::Apply(Op::Case { has_subject: true }, operands) => {
                for (when, _) in operands[1..].iter().tuples() {
                    needs.push(either(
                        self.atom(&Expr::binary(Binary::Equal, operands[0].clone(), when.clone()), None),
                    ));
                }
            }
            _ => {}
        }
        resolved
    }

    fn note_call(&mut self, call: &Call) {
        let Some(window) = &call.over else { return };
        self.note_frame(window);
        let distance = call.arguments.get(usize::from(call.name != "ntile"));
        distance.into_iter().for_each(|distance| self.note_size(distance));
    }

    fn note_frame(&mut self, window: &Window) {
        let distances =
            window.frame.iter().flat_map(|frame| &frame.ends).filter_map(|(distance, _)| distance.as_ref());
        for distance in distances {
            if let Expr::Literal(Value::Integer(rows)) = distance {
                self.note_size(&Expr::integer(rows.saturating_add(1)));
            }
        }
    }
}

fn column(name: &Name, names: &Names<'_>) -> Expr {
    let mut nodes = 0;
    match names.lookup(name).inspect(|found| found.walk(&mut |_| nodes += 1)) {
        Some(found) if nodes <= NODE_LIMIT => found.clone(),
        None if name.quote == Some('"') => Expr::Literal(Value::text(&name.column)),
        None if ["true", "false"].iter().any(|word| name.column.eq_ignore_ascii_case(word)) => {
            Expr::Keyword(name.column.to_ascii_uppercase())
        }
        _ => UNKNOWN,
    }
}

fn with_path(mut arguments: Vec<Expr>) -> Vec<Expr> {
    arguments.resize(2, Expr::Literal(Value::text("$")));
    arguments
}

/// How a condition combines its predicates, which their keys alone do not tell.
fn shape(condition: &Expr) -> String {
    match condition.unmarked() {
        Expr::Apply(Op::Not, operand) => format!("!{}", shape(&operand[0])),
        Expr::Apply(Op::Binary(op @ (Binary::And | Binary::Or)), sides) => {
            format!("({} {} {})", shape(&sides[0]), op.symbol(), shape(&sides[1]))
        }
        Expr::Exists(_) => "exists".to_owned(),
        Expr::In(..) => "in".to_owned(),
        _ => String::new(),
    }
}
