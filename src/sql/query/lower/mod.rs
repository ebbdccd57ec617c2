//! From sqlparser's tree, which has room for every dialect, to ours.

mod mysql;
mod postgres;
mod sqlite;

use sqlparser::ast;
use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::tree::{
    Binary, Call, Constraint, Core, Cte, Expr, Frame, Item, Join, JoinKind, Name, Op, Query, Select, SetOp,
    Sort, Source, SourceDetails, Window,
};
use crate::data::value::{INTEGER_BOUND, Value};
use crate::sql::dialect::Dialect;
use sqlite::PATTERNS;

/// Longer text gets no tree. With the depth limit, this keeps every walk over one within a small stack.
const TOKEN_LIMIT: usize = 20_000;
const DEPTH_LIMIT: usize = 200;
const NESTING_LIMIT: usize = 150;

/// The tree of a query that SQLite has prepared, or `None` if it is beyond the parser.
pub fn parse(sql: &str) -> Option<Query> {
    parse_in(Dialect::Sqlite, sql)
}

pub fn parse_in(dialect: Dialect, sql: &str) -> Option<Query> {
    let parsed = whole(dialect, sql, |parser| parser.parse_query().ok())?;
    Lowering { dialect, depth: 0 }.query(&parsed)
}

pub fn parse_condition(dialect: Dialect, sql: &str) -> Option<Expr> {
    let parsed = whole(dialect, sql, |parser| parser.parse_expr().ok())?;
    Lowering { dialect, depth: 0 }.expr(&parsed)
}

fn whole<T>(dialect: Dialect, sql: &str, read: impl Fn(&mut Parser<'_>) -> Option<T>) -> Option<T> {
    if dialect.scan(sql).nth(TOKEN_LIMIT).is_some() {
        return None;
    }
    let mut parser = match dialect {
        Dialect::Sqlite => sqlite::parser(sql),
        Dialect::Mysql => Parser::new(&MySqlDialect {}).try_with_sql(sql).ok()?,
        Dialect::Postgres => Parser::new(&PostgreSqlDialect {}).try_with_sql(sql).ok()?,
    }
    .with_recursion_limit(NESTING_LIMIT);
    read(&mut parser).filter(|_| parser.peek_token_ref().token == Token::EOF)
}

struct Lowering {
    dialect: Dialect,
    depth: usize,
}

impl Lowering {
    /// A name as the engine reads it.
    fn word(&self, name: &ast::Ident) -> String {
        match (self.dialect, name.quote_style) {
            (Dialect::Postgres, None) => name.value.to_ascii_lowercase(),
            _ => name.value.clone(),
        }
    }

    fn last_part(&self, name: &ast::ObjectName) -> Option<String> {
        Some(self.word(name.0.last()?.as_ident()?))
    }

    fn column_names(&self, alias: &ast::TableAlias) -> Vec<String> {
        alias.columns.iter().map(|column| self.word(&column.name)).collect()
    }

    fn each<A, B>(&mut self, all: &[A], lower: impl Fn(&mut Self, &A) -> Option<B>) -> Option<Vec<B>> {
        all.iter().map(|one| lower(self, one)).collect()
    }

    fn optional(&mut self, expr: Option<&ast::Expr>) -> Option<Option<Expr>> {
        expr.map_or(Some(None), |expr| self.expr(expr).map(Some))
    }

    fn query(&mut self, parsed: &ast::Query) -> Option<Query> {
        let mut arms = Vec::new();
        self.arms(&parsed.body, SetOp::Union, &mut arms)?;
        let mut query = Query::of(arms.remove(0).1);
        query.rest = arms;
        let is_recursive =
            self.dialect == Dialect::Sqlite || parsed.with.as_ref().is_some_and(|with| with.recursive);
        for cte in parsed.with.iter().flat_map(|with| &with.cte_tables) {
            let columns = self.column_names(&cte.alias);
            query.with.push(Cte {
                name: self.word(&cte.alias.name),
                columns,
                query: self.query(&cte.query)?,
                is_recursive,
            });
        }
        if let Some(ast::OrderByKind::Expressions(sorts)) = parsed.order_by.as_ref().map(|order| &order.kind)
        {
            query.order = self.each(sorts, Self::sort)?;
        }
        let (limit, offset) = match &parsed.limit_clause {
            Some(ast::LimitClause::LimitOffset { limit, offset, .. }) => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(ast::LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            None => (None, None),
        };
        (query.limit, query.offset) = (self.optional(limit)?, self.optional(offset)?);
        if let Some(fetch) = &parsed.fetch {
            let count = self.optional(fetch.quantity.as_ref())?.unwrap_or(Expr::integer(1));
            (query.limit, query.keeps_ties) = (Some(count), fetch.with_ties);
        }
        Some(query)
    }

    /// Lists the arms as written, which undoes the precedence of INTERSECT where the dialect has none.
    fn arms(&mut self, body: &ast::SetExpr, before: SetOp, arms: &mut Vec<(SetOp, Core)>) -> Option<()> {
        let core = match body {
            ast::SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let between = match (op, set_quantifier) {
                    (ast::SetOperator::Union, ast::SetQuantifier::All) => SetOp::UnionAll,
                    (ast::SetOperator::Union, _) => SetOp::Union,
                    (ast::SetOperator::Intersect, ast::SetQuantifier::All) => SetOp::IntersectAll,
                    (_, ast::SetQuantifier::All) => SetOp::ExceptAll,
                    (ast::SetOperator::Intersect, _) => SetOp::Intersect,
                    _ => SetOp::Except,
                };
                self.arms(left, before, arms)?;
                if self.dialect == Dialect::Sqlite || !matches!(**right, ast::SetExpr::SetOperation { .. }) {
                    return self.arms(right, between, arms);
                }
                let mut tighter = Vec::new();
                self.arms(right, between, &mut tighter)?;
                let first = Query::of(tighter.remove(0).1);
                arms.push((between, select_all(Source::Query(Box::new(Query { rest: tighter, ..first })))));
                return Some(());
            }
            ast::SetExpr::Query(inner) => match self.query(inner)? {
                // As a subquery, a bare NULL would get a type that the other arms may not take.
                inner if self.dialect != Dialect::Sqlite && inner == Query::of(inner.first.clone()) => {
                    inner.first
                }
                inner => select_all(Source::Query(Box::new(inner))),
            },
            ast::SetExpr::Select(select) => Core::Select(Box::new(self.select(select)?)),
            ast::SetExpr::Values(values) => {
                Core::Values(self.each(&values.rows, |this, row| this.each(&row.content, Self::expr))?)
            }
            _ => return None,
        };
        arms.push((before, core));
        Some(())
    }

    fn select(&mut self, parsed: &ast::Select) -> Option<Select> {
        let ast::GroupByExpr::Expressions(group, modifiers) = &parsed.group_by else { return None };
        let mut group = self.each(group, Self::expr)?;
        if !modifiers.is_empty() {
            group = vec![Expr::call("rollup", group)];
        }
        let named = |this: &mut Self, named: &ast::NamedWindowDefinition| match &named.1 {
            ast::NamedWindowExpr::WindowSpec(window) => Some((this.word(&named.0), this.window(window)?)),
            ast::NamedWindowExpr::NamedWindow(_) => None,
        };
        Some(Select {
            distinct: matches!(parsed.distinct, Some(ast::Distinct::Distinct)),
            distinct_on: match &parsed.distinct {
                Some(ast::Distinct::On(keys)) => self.each(keys, Self::expr)?,
                _ => Vec::new(),
            },
            items: self.each(&parsed.projection, Self::item)?,
            from: self.each(&parsed.from, Self::joins)?.concat(),
            filter: self.optional(parsed.selection.as_ref())?,
            group,
            having: self.optional(parsed.having.as_ref())?,
            windows: self.each(&parsed.named_window, named)?,
        })
    }

    fn item(&mut self, item: &ast::SelectItem) -> Option<Item> {
        Some(match item {
            ast::SelectItem::UnnamedExpr(expr) => Item::Expr(self.expr(expr)?, None),
            ast::SelectItem::ExprWithAlias { expr, alias } => {
                Item::Expr(self.expr(expr)?, Some(self.word(alias)))
            }
            ast::SelectItem::QualifiedWildcard(
                ast::SelectItemQualifiedWildcardKind::ObjectName(table),
                _,
            ) => Item::All(Some(self.last_part(table)?)),
            ast::SelectItem::Wildcard(_) => Item::All(None),
            _ => return None,
        })
    }

    fn joins(&mut self, parsed: &ast::TableWithJoins) -> Option<Vec<Join>> {
        use ast::JoinOperator as Parsed;
        let mut joins = vec![self.join(JoinKind::Comma, &parsed.relation, &ast::JoinConstraint::None)?];
        for join in &parsed.joins {
            let (kind, constraint) = match &join.join_operator {
                Parsed::Join(constraint) | Parsed::Inner(constraint) | Parsed::StraightJoin(constraint) => {
                    (JoinKind::Inner, constraint)
                }
                Parsed::CrossJoin(constraint) => (JoinKind::Cross, constraint),
                Parsed::Left(constraint) | Parsed::LeftOuter(constraint) => (JoinKind::Left, constraint),
                Parsed::Right(constraint) | Parsed::RightOuter(constraint) => (JoinKind::Right, constraint),
                Parsed::FullOuter(constraint) => (JoinKind::Full, constraint),
                _ => return None,
            };
            joins.push(self.join(kind, &join.relation, constraint)?);
        }
        Some(joins)
    }

    fn join(
        &mut self,
        kind: JoinKind,
        factor: &ast::TableFactor,
        constraint: &ast::JoinConstraint,
    ) -> Option<Join> {
        let mut details = SourceDetails::default();
        let (source, alias) = match factor {
            ast::TableFactor::Table { name, alias, args, with_ordinality, .. } => {
                let schema = name.0.iter().nth_back(1);
                details.schema = schema.and_then(|schema| Some(self.word(schema.as_ident()?)));
                details.has_ordinality = *with_ordinality;
                (self.table(name, args.as_ref().map(|args| args.args.as_slice()))?, alias)
            }
            ast::TableFactor::Function { name, args, with_ordinality, alias, .. } => {
                details.has_ordinality = *with_ordinality;
                (self.table(name, Some(args))?, alias)
            }
            ast::TableFactor::UNNEST { alias, array_exprs, with_ordinality, .. } => {
                details.has_ordinality = *with_ordinality;
                (Source::Function("unnest".to_owned(), self.each(array_exprs, Self::expr)?), alias)
            }
            ast::TableFactor::Derived { subquery, alias, lateral, .. } => {
                details.is_lateral = *lateral;
                (Source::Query(Box::new(self.query(subquery)?)), alias)
            }
            ast::TableFactor::NestedJoin { table_with_joins, alias } => {
                (Source::Nested(self.joins(table_with_joins)?), alias)
            }
            _ => return None,
        };
        let constraint = match constraint {
            ast::JoinConstraint::On(condition) => Constraint::On(self.expr(condition)?),
            ast::JoinConstraint::Using(names) => {
                Constraint::Using(names.iter().map(|name| self.last_part(name)).collect::<Option<_>>()?)
            }
            ast::JoinConstraint::Natural => Constraint::Natural,
            ast::JoinConstraint::None => Constraint::None,
            ast::JoinConstraint::UsingAlias(..) => return None,
        };
        details.columns.extend(alias.iter().flat_map(|alias| self.column_names(alias)));
        let alias = alias.as_ref().map(|alias| self.word(&alias.name));
        Some(Join { kind, constraint, details, ..Join::of(source, alias) })
    }

    fn table(&mut self, name: &ast::ObjectName, arguments: Option<&[ast::FunctionArg]>) -> Option<Source> {
        Some(match arguments {
            Some(arguments) => Source::Function(self.last_part(name)?, self.arguments(arguments)?),
            None => Source::Table(self.last_part(name)?),
        })
    }

    fn sort(&mut self, sort: &ast::OrderByExpr) -> Option<Sort> {
        let descending = matches!(sort.options.sort, Some(ast::OrderBySort::Desc));
        Some(Sort { key: self.expr(&sort.expr)?, descending, nulls_first: sort.options.nulls_first })
    }

    fn window(&mut self, parsed: &ast::WindowSpec) -> Option<Window> {
        Some(Window {
            base: parsed.window_name.as_ref().map(|name| self.word(name)),
            partition: self.each(&parsed.partition_by, Self::expr)?,
            order: self.each(&parsed.order_by, Self::sort)?,
            frame: parsed.window_frame.as_ref().map_or(Some(None), |frame| self.frame(frame).map(Some))?,
        })
    }

    fn frame(&mut self, parsed: &ast::WindowFrame) -> Option<Frame> {
        use ast::WindowFrameBound::{CurrentRow, Following, Preceding};
        let mut end = |bound: &ast::WindowFrameBound| match bound {
            CurrentRow => Some((None, "CURRENT ROW")),
            Preceding(None) => Some((None, "UNBOUNDED PRECEDING")),
            Following(None) => Some((None, "UNBOUNDED FOLLOWING")),
            Preceding(Some(distance)) => Some((Some(self.expr(distance)?), "PRECEDING")),
            Following(Some(distance)) => Some((Some(self.expr(distance)?), "FOLLOWING")),
        };
        let units = match parsed.units {
            ast::WindowFrameUnits::Rows => "ROWS",
            ast::WindowFrameUnits::Range => "RANGE",
            ast::WindowFrameUnits::Groups => "GROUPS",
        };
        Some(Frame {
            units,
            ends: [end(&parsed.start_bound)?, end(parsed.end_bound.as_ref().unwrap_or(&CurrentRow))?],
        })
    }

    fn expr(&mut self, parsed: &ast::Expr) -> Option<Expr> {
        self.depth += 1;
        let lowered = if self.depth > DEPTH_LIMIT { None } else { self.nested_expr(parsed) };
        self.depth -= 1;
        lowered
    }

    fn nested_expr(&mut self, parsed: &ast::Expr) -> Option<Expr> {
        Some(match parsed {
            _ if self.dialect == Dialect::Mysql && mysql::is_own(parsed) => self.mysql_expr(parsed)?,
            ast::Expr::Value(value) => literal(&value.value)?,
            ast::Expr::Identifier(part) => self.name(std::slice::from_ref(part))?,
            ast::Expr::CompoundIdentifier(parts) => self.name(parts)?,
            ast::Expr::Nested(inner) => self.expr(inner)?,
            ast::Expr::Tuple(parts) => Expr::Apply(Op::Row, self.each(parts, Self::expr)?),
            ast::Expr::UnaryOp { op: ast::UnaryOperator::Minus, expr } if is_past_the_integers(expr) => {
                Expr::integer(i64::MIN)
            }
            ast::Expr::UnaryOp { op, expr } => prefixed(op, self.expr(expr)?)?,
            ast::Expr::BinaryOp { left, op: ast::BinaryOperator::Custom(spelling), right }
                if self.dialect == Dialect::Sqlite =>
            {
                self.operation(left, spelling, right)?
            }
            ast::Expr::Collate { expr, collation } => {
                Expr::Apply(Op::Collate(self.last_part(collation)?), vec![self.expr(expr)?])
            }
            ast::Expr::In { expr, target, negated: false, .. } => self.membership(expr, target)?,
            ast::Expr::Case { operand, conditions, else_result, .. } => {
                let branches = conditions.iter().flat_map(|branch| [&branch.condition, &branch.result]);
                let written = operand.as_deref().into_iter().chain(branches);
                let mut operands = written.map(|part| self.expr(part)).collect::<Option<Vec<_>>>()?;
                operands.push(self.optional(else_result.as_deref())?.unwrap_or(Expr::Literal(Value::Null)));
                Expr::Apply(Op::Case { has_subject: operand.is_some() }, operands)
            }
            ast::Expr::Function(function) => match &function.args {
                ast::FunctionArguments::None => {
                    Expr::Keyword(self.last_part(&function.name)?.to_ascii_uppercase())
                }
                ast::FunctionArguments::Subquery(query) => Expr::call(
                    &self.last_part(&function.name)?,
                    vec![Expr::Scalar(Box::new(self.query(query)?))],
                ),
                ast::FunctionArguments::List(_) => Expr::Call(Box::new(self.call(function)?)),
            },
            ast::Expr::Subquery(query) => Expr::Scalar(Box::new(self.query(query)?)),
            ast::Expr::Exists { subquery, negated: false } => Expr::Exists(Box::new(self.query(subquery)?)),
            other if self.dialect != Dialect::Sqlite => self.postgres_expr(other)?,
            _ => return None,
        })
    }

    fn name(&self, parts: &[ast::Ident]) -> Option<Expr> {
        let (column, qualifiers) = parts.split_last()?;
        let is_clock = ["CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP"]
            .iter()
            .any(|w| w.eq_ignore_ascii_case(&column.value));
        if is_clock && qualifiers.is_empty() && column.quote_style.is_none() {
            return Some(Expr::Keyword(column.value.to_ascii_uppercase()));
        }
        let table = qualifiers.last().map(|table| self.word(table));
        Some(Expr::Name(Name { table, column: self.word(column), quote: column.quote_style }))
    }

    fn operation(&mut self, left: &ast::Expr, spelling: &str, right: &ast::Expr) -> Option<Expr> {
        let mut operands = vec![self.expr(left)?];
        let op = match (Binary::spelled(spelling), right) {
            (Some(op), _) => {
                operands.push(self.expr(right)?);
                Op::Binary(op)
            }
            (None, ast::Expr::Identifier(type_name)) => Op::Cast(type_name.value.clone()),
            (None, ast::Expr::Tuple(rest)) => {
                operands.extend(self.each(rest, Self::expr)?);
                PATTERNS.into_iter().find(|&word| word == spelling).map_or(Op::Between, Op::Pattern)
            }
            _ => return None,
        };
        Some(Expr::Apply(op, operands))
    }

    fn membership(&mut self, subject: &ast::Expr, target: &ast::InTarget) -> Option<Expr> {
        let subject = self.expr(subject)?;
        let query = match target {
            ast::InTarget::List(list) => match self.each(list, Self::expr)?.as_slice() {
                // SQLite reads `IN ((SELECT …))` as `IN (SELECT …)`.
                [Expr::Scalar(query)] => (**query).clone(),
                list => return Some(Expr::Apply(Op::InList, [&[subject], list].concat())),
            },
            ast::InTarget::Subquery(query) => self.query(query)?,
            ast::InTarget::Table { name, args } => Query::of(select_all(self.table(name, args.as_deref())?)),
            ast::InTarget::Unnest(_) => return None,
        };
        Some(Expr::In(Box::new(subject), Box::new(query)))
    }

    fn arguments(&mut self, parsed: &[ast::FunctionArg]) -> Option<Vec<Expr>> {
        match parsed {
            [ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Wildcard)] => Some(Vec::new()),
            _ => self.each(parsed, |this, argument| match argument {
                ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(expr)) => this.expr(expr),
                _ => None,
            }),
        }
    }

    fn call(&mut self, parsed: &ast::Function) -> Option<Call> {
        let ast::FunctionArguments::List(list) = &parsed.args else { return None };
        let (mut order, mut separator) = (self.each(&parsed.within_group, Self::sort)?, None);
        for clause in &list.clauses {
            match clause {
                ast::FunctionArgumentClause::OrderBy(sorts) => order = self.each(sorts, Self::sort)?,
                ast::FunctionArgumentClause::Separator(text) => separator = Some(literal(&text.value)?),
                _ => return None,
            }
        }
        let over = match &parsed.over {
            Some(ast::WindowType::WindowSpec(window)) => Some(self.window(window)?),
            Some(ast::WindowType::NamedWindow(name)) => {
                Some(Window { base: Some(self.word(name)), ..Window::default() })
            }
            None => None,
        };
        Some(Call {
            name: self.last_part(&parsed.name)?.to_ascii_lowercase(),
            arguments: self.arguments(&list.args)?,
            distinct: list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct),
            order,
            separator,
            is_within_group: !parsed.within_group.is_empty(),
            filter: self.optional(parsed.filter.as_deref())?,
            over,
        })
    }
}

fn select_all(source: Source) -> Core {
    Core::Select(Box::new(Select::all_of(source)))
}

/// Whether this is the one number that is a real by itself, and an integer after a minus.
fn is_past_the_integers(parsed: &ast::Expr) -> bool {
    match parsed {
        ast::Expr::Nested(inner) => is_past_the_integers(inner),
        ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) => {
            digits.parse() == Ok(i64::MIN.unsigned_abs())
        }
        _ => false,
    }
}

fn prefixed(op: &ast::UnaryOperator, operand: Expr) -> Option<Expr> {
    Some(match (op, operand) {
        (ast::UnaryOperator::Minus, Expr::Literal(Value::Integer(number @ 1..))) => Expr::integer(-number),
        (ast::UnaryOperator::Minus, Expr::Literal(Value::Real(number))) if number.abs() < INTEGER_BOUND => {
            Expr::Literal(Value::Real(-number))
        }
        (ast::UnaryOperator::Not, operand) => Expr::Apply(Op::Not, vec![operand]),
        (ast::UnaryOperator::Minus, operand) => Expr::Apply(Op::Prefix('-'), vec![operand]),
        (ast::UnaryOperator::Plus, operand) => Expr::Apply(Op::Prefix('+'), vec![operand]),
        (ast::UnaryOperator::BitwiseNot, operand) => Expr::Apply(Op::Prefix('~'), vec![operand]),
        _ => return None,
    })
}

fn literal(value: &ast::Value) -> Option<Expr> {
    Some(Expr::Literal(match value {
        ast::Value::Null => Value::Null,
        ast::Value::Boolean(holds) => return Some(postgres::truth(*holds)),
        ast::Value::SingleQuotedString(text)
        | ast::Value::DoubleQuotedString(text)
        | ast::Value::NationalStringLiteral(text)
        | ast::Value::EscapedStringLiteral(text) => Value::text(text),
        ast::Value::DollarQuotedString(quoted) => Value::text(&quoted.value),
        ast::Value::HexStringLiteral(digits) => Value::Blob(hex::decode(digits).ok()?.into()),
        ast::Value::Number(digits, _) => match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hexadecimal) => Value::Integer(u64::from_str_radix(hexadecimal, 16).ok()? as i64),
            None => Value::parse_number(digits)?,
        },
        _ => return None,
    }))
}
