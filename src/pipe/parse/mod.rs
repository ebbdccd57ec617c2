//! Reads pipe syntax. sqlparser is no help here: it lacks several operators and groups expressions otherwise.

mod cursor;
mod expr;
mod lexer;
mod reshaping;
mod sets;
mod sources;

use itertools::Itertools;

use super::refusal::{Operator, Translated, invalid, unsupported};
use crate::pipe::named_windows::NamedWindows;
use crate::sql::query::tree::steps::{Aliased, Output, Step};
use crate::sql::query::tree::{Cte, Expr, Item, Join, Query, Select, Sort, Source, Window};
use cursor::{Parser, syntax};
use lexer::Kind;

/// How much of an operator's text an error quotes.
const QUOTED_CHARACTERS: usize = 60;

pub struct Pipe {
    pub steps: Vec<Step>,
    /// The operator that each step was written as.
    pub operators: Vec<Operator>,
}

/// The text of each token, with its quotes.
pub fn words(text: &str) -> Vec<&str> {
    lexer::tokenize(text).into_iter().map(|token| token.text).collect()
}

pub fn parse(text: &str) -> Translated<Pipe> {
    let (mut parser, mut pipe) = (Parser::new(text), Pipe { steps: Vec::new(), operators: Vec::new() });
    if parser.peek(0).kind == Kind::End {
        return syntax("the query is empty");
    }
    for number in 1.. {
        let start = parser.peek(0).start;
        let read = if number == 1 { parser.start() } else { parser.operator() };
        let is_last = !parser.sees(&["|>"]);
        let read = read.and_then(|steps| if is_last { parser.end().map(|()| steps) } else { Ok(steps) });
        let failed_at = parser.peek(0).start;
        let end = if read.is_ok() {
            failed_at
        } else {
            text[failed_at..].find("|>").map_or(text.len(), |more| failed_at + more)
        };
        let words = parser.text[start..end].split_whitespace().take(QUOTED_CHARACTERS).join(" ");
        let operator = Operator { number, text: words.chars().take(QUOTED_CHARACTERS).collect() };
        pipe.steps.extend(read.map_err(|refusal| refusal.at(&operator))?);
        pipe.operators.resize(pipe.steps.len(), operator);
        if is_last {
            break;
        }
    }
    Ok(pipe)
}

impl Parser<'_> {
    fn end(&mut self) -> Translated<()> {
        match (self.take(";"), &self.peek(0).kind) {
            (_, Kind::End) => Ok(()),
            (true, _) => syntax("there is more than one statement"),
            (false, _) => self.unexpected("|> or the end of the query"),
        }
    }

    fn subquery(&mut self) -> Translated<Query> {
        self.enclosed(|parser| Ok(Query::piped([parser.start()?, parser.operators()?].concat())))
    }

    /// All that comes before the first `|>`.
    fn start(&mut self) -> Translated<Vec<Step>> {
        self.count_operator()?;
        let mut steps = Vec::from_iter(self.after(&["WITH"], Self::ctes)?);
        if self.take("FROM") {
            steps.push(Step::From(self.joins()?));
            return Ok(steps);
        }
        let is_select = self.sees(&["SELECT"]);
        let (mut first, mut rest) = (self.arm()?, Vec::<Step>::new());
        if !is_select && let Some(alias) = self.alias()? {
            steps.push(Step::From(vec![Join::of(Source::Query(Box::new(first)), Some(alias))]));
            return Ok(steps);
        }
        while let Some(combination) = self.set_operator()? {
            self.count_operator()?;
            match rest.last_mut() {
                Some(Step::Combine(last, operands)) if *last == combination => operands.push(self.arm()?),
                Some(_) => return syntax("different set operations need parentheses between them"),
                None => rest.push(Step::Combine(combination, vec![self.arm()?])),
            }
        }
        let order = self.after(&["ORDER", "BY"], |parser| parser.list(Self::sort))?;
        match is_select && rest.is_empty() {
            true => first.order = order.unwrap_or_default(),
            false => rest.extend(order.map(Step::OrderBy)),
        }
        rest.extend(self.after(&["LIMIT"], Self::limit)?);
        steps.push(Step::Enclosed(Box::new(first)));
        Ok([steps, rest].concat())
    }

    fn arm(&mut self) -> Translated<Query> {
        if self.sees(&["("]) {
            return self.subquery();
        } else if !self.take("SELECT") {
            return self.unexpected("FROM");
        }
        let item = |output| match output {
            Output::Expr(expr, alias) => Ok(Item::Expr(expr, alias)),
            Output::Star { table, except, replace } if except.is_empty() && replace.is_empty() => {
                Ok(Item::All(table))
            }
            Output::Star { .. } => unsupported("EXCEPT or REPLACE after * in a standard SELECT"),
        };
        Ok(Query::selecting(Select {
            distinct: self.distinct()?,
            distinct_on: Vec::new(),
            items: self.list(Self::output)?.into_iter().map(item).try_collect()?,
            from: self.after(&["FROM"], Self::joins)?.unwrap_or_default(),
            filter: self.after(&["WHERE"], Self::expr)?,
            group: self.after(&["GROUP", "BY"], |parser| parser.list(Self::expr))?.unwrap_or_default(),
            having: self.after(&["HAVING"], Self::expr)?,
            windows: self.named_windows()?,
        }))
    }

    fn ctes(&mut self) -> Translated<Step> {
        let is_recursive = self.take("RECURSIVE");
        let cte = |parser: &mut Self| {
            let name = parser.name()?;
            parser.expect("AS")?;
            Ok(Cte { name, columns: Vec::new(), query: parser.subquery()?, is_recursive })
        };
        self.list(cte).map(Step::With)
    }

    fn operator(&mut self) -> Translated<Vec<Step>> {
        self.expect("|>")?;
        self.count_operator()?;
        if let Some(join) = self.join()? {
            return Ok(vec![Step::Join(join)]);
        }
        if let Some(combination) = self.set_operator()? {
            if !self.sees(&["("]) {
                return self.unexpected("a query in parentheses");
            }
            return Ok(vec![Step::Combine(combination, self.list(Self::subquery)?)]);
        }
        if self.peek(0).kind != Kind::Word {
            return self.unexpected("an operator");
        }
        Ok(vec![match self.advance().text.to_ascii_uppercase().as_str() {
            "SELECT" => Step::Select { distinct: self.distinct()?, outputs: self.outputs()? },
            "EXTEND" | "WINDOW" => Step::Extend(self.outputs()?),
            "SET" => Step::Set(
                self.list(|parser| Ok((parser.name()?, parser.expect("=").and_then(|()| parser.expr())?)))?,
            ),
            "DROP" => Step::Drop(self.list(Self::name)?),
            "RENAME" => Step::Rename(self.list(|parser| Ok((parser.name()?, parser.required_alias()?)))?),
            "AS" => Step::As(self.name()?),
            "WHERE" => Step::Where(self.expr()?),
            "AGGREGATE" => return self.aggregate(),
            "DISTINCT" => Step::Distinct,
            "ORDER" => Step::OrderBy(self.expect("BY").and_then(|()| self.list(Self::sort))?),
            "LIMIT" => self.limit()?,
            "WITH" => self.ctes()?,
            "RECURSIVE" => self.recursive_union()?,
            "IF" => return self.chosen_subpipeline(),
            "PIVOT" => return self.reshaping(Self::pivot),
            "UNPIVOT" => return self.reshaping(Self::unpivot),
            word @ ("CALL" | "TABLESAMPLE" | "ASSERT" | "MATCH_RECOGNIZE" | "DESCRIBE"
            | "STATIC_DESCRIBE" | "LOG" | "CREATE" | "EXPORT" | "INSERT" | "FORK" | "TEE") => {
                return unsupported(format!("the operator {word}"));
            }
            "HAVING" | "QUALIFY" => return syntax("a pipe filters with WHERE, after AGGREGATE too"),
            "GROUP" => return syntax("GROUP BY is part of AGGREGATE"),
            word => return syntax(format!("{word} is not a pipe operator")),
        }])
    }

    fn required_alias(&mut self) -> Translated<String> {
        self.take("AS");
        self.name()
    }

    fn distinct(&mut self) -> Translated<bool> {
        let is_distinct = !self.take("ALL") && self.take("DISTINCT");
        if self.sees(&["AS"]) { unsupported("SELECT AS STRUCT or AS VALUE") } else { Ok(is_distinct) }
    }

    /// Operators in parentheses, which go on from the rows that are handed to them.
    fn subpipeline(&mut self) -> Translated<Vec<Step>> {
        self.enclosed(Self::operators)
    }

    fn operators(&mut self) -> Translated<Vec<Step>> {
        let mut steps = Vec::new();
        while self.sees(&["|>"]) {
            steps.extend(self.operator()?);
        }
        Ok(steps)
    }

    /// The conditions of IF are constants, so only the operators of one case remain.
    fn chosen_subpipeline(&mut self) -> Translated<Vec<Step>> {
        let mut chosen = None;
        loop {
            let is_negated = std::iter::from_fn(|| self.take("NOT").then_some(())).count() % 2 == 1;
            let is_true = self.take("TRUE");
            if !((is_true || self.take("FALSE")) && self.take("THEN")) {
                return unsupported("an IF whose condition is not TRUE or FALSE");
            }
            let steps = self.subpipeline()?;
            chosen = chosen.or((is_true != is_negated).then_some(steps));
            if !self.take("ELSEIF") {
                return Ok(chosen.or(self.after(&["ELSE"], Self::subpipeline)?).unwrap_or_default());
            }
        }
    }

    fn limit(&mut self) -> Translated<Step> {
        let step = Step::Limit(self.expr()?, self.after(&["OFFSET"], Self::expr)?);
        if self.sees(&[","]) {
            syntax("LIMIT takes no comma; write LIMIT count OFFSET skipped")
        } else {
            Ok(step)
        }
    }

    fn outputs(&mut self) -> Translated<Vec<Output>> {
        let (mut outputs, windows) = (self.list(Self::output)?, self.named_windows()?);
        let mut windows = NamedWindows::new(&windows);
        for output in &mut outputs {
            if let Output::Expr(expr, _) = output {
                windows.inline(expr)?;
            }
        }
        Ok(outputs)
    }

    fn named_windows(&mut self) -> Translated<Vec<(String, Window)>> {
        let named =
            |parser: &mut Self| Ok((parser.name()?, parser.expect("AS").and_then(|()| parser.window())?));
        Ok(self.after(&["WINDOW"], |parser| parser.list(named))?.unwrap_or_default())
    }

    fn output(&mut self) -> Translated<Output> {
        let is_table_star = self.peek(1).is(".") && self.peek(2).is("*");
        if !is_table_star && !self.take("*") {
            return Ok(Output::Expr(self.expr()?, self.alias()?));
        }
        let table = is_table_star.then(|| self.name()).transpose()?;
        self.take_all(&[".", "*"]);
        let (mut except, mut replace) = (Vec::new(), Vec::new());
        if self.peek(1).is("(") && self.take("EXCEPT") {
            except = self.enclosed(|parser| parser.list(Self::name))?;
        }
        if self.take("REPLACE") {
            let replacement =
                |parser: &mut Self| parser.expr().and_then(|expr| Ok((parser.required_alias()?, expr)));
            replace = self.enclosed(|parser| parser.list(replacement))?;
        }
        Ok(Output::Star { table, except, replace })
    }

    /// ASC and DESC within it come back as an ORDER BY of their own: the keys first, then the totals.
    fn aggregate(&mut self) -> Translated<Vec<Step>> {
        let entry = |parser: &mut Self| {
            let (aliased, is_sorted): (Aliased, _) =
                ((parser.expr()?, parser.alias()?), parser.sees_any(&["ASC", "DESC"]));
            Ok((aliased, is_sorted, parser.direction(Expr::integer(0))))
        };
        let totals = if self.sees(&["GROUP"]) { Vec::new() } else { self.list(entry)? };
        let sorts_keys = self.take_all(&["GROUP", "AND", "ORDER", "BY"]);
        let is_grouped = sorts_keys || self.take_all(&["GROUP", "BY"]);
        let keys = if is_grouped && !self.take_all(&["(", ")"]) { self.list(entry)? } else { Vec::new() };
        if totals.is_empty() && keys.is_empty() {
            return invalid("AGGREGATE needs an aggregate or a key");
        }
        let sorted = keys
            .iter()
            .chain(&totals)
            .enumerate()
            .filter(|(at, (_, is_sorted, _))| *is_sorted || (sorts_keys && *at < keys.len()));
        let order =
            sorted.map(|(at, (.., sort))| Sort { key: Expr::integer(at as i64 + 1), ..*sort }).collect_vec();
        let [totals, keys] = [totals, keys].map(|entries| entries.into_iter().map(|entry| entry.0).collect());
        let order = (!order.is_empty()).then_some(Step::OrderBy(order));
        Ok([Step::Aggregate { totals, keys }].into_iter().chain(order).collect())
    }
}
