//! The places in a statement where an application's driver puts values.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::tokens::{self, Token, TokenKind, Within};
use crate::data::schema::{Shape, Typed};
use crate::data::value::Value;

/// A server's tokens join these to a mark that follows without a space.
const JOINED: [&str; 17] =
    ["", "=", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "*", "/", "||", "->", "->>", "&&", "@>"];

/// One place of a parameter.
#[derive(Clone, Debug)]
pub struct Mark {
    pub range: Range<usize>,
    /// Its name without the sign before it, or its number.
    pub name: String,
    /// Whether only its position gave it that number.
    pub is_bare: bool,
    pub stands: Stands,
    /// The type that it is cast to, in lower case.
    pub cast: Option<String>,
    /// Whether the text expects a NULL there.
    pub is_optional: bool,
    /// The type that the server gives it.
    pub typed: Option<Typed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stands {
    AsLimit,
    AsOffset,
    /// The whole of a key to sort or group by, where a number would stand for a column.
    AsKey,
    /// After LIKE, or after GLOB, with the sign that stands for any text there.
    AsPattern(char),
    /// After IN, where a driver writes a list with its parentheses.
    AsList,
    /// In `ANY (…)` or `ALL (…)`.
    AsArray,
    Elsewhere,
}

/// For a mark that starts in the token `at`: its first byte, its last token, and its name.
fn mark_at(tokens: &[Token<'_>], at: usize, follows_value: bool) -> Option<(usize, usize, Option<String>)> {
    let (token, rest) = (&tokens[at], &tokens[at + 1..]);
    let named = |own: &Token<'_>| Some(own.unquoted().into_owned());
    if token.kind == TokenKind::Parameter {
        let name = &token.text[1..];
        return match name {
            "" if token.is("?") => Some((token.start, at, None)),
            _ if name.is_empty() || name.starts_with('@') => None,
            // To SQLite, PostgreSQL's cast ends in a parameter.
            _ if token.text.starts_with(':') && at > 0 && tokens[at - 1].text == ":" => None,
            _ => Some((token.start, at, Some(name.to_owned()))),
        };
    }
    if let [dot, kind, open, name, close, ..] = rest
        && token.is("sqlc")
        && [(dot, "."), (open, "("), (close, ")")].iter().all(|(own, text)| own.is(text))
        && kind.is_any(&["arg", "narg", "slice"])
    {
        return Some((token.start, at + 5, named(name)));
    }
    let (before, sign) =
        token.text.split_at_checked(token.text.len() - 1).filter(|_| token.kind == TokenKind::Symbol)?;
    if !JOINED.contains(&before) || (before.is_empty() && follows_value) || token.is("<@") {
        return None;
    }
    let touches = rest.first().is_some_and(|next| next.start == token.end());
    let (length, name) = match (sign, rest) {
        ("?", [number, ..]) if touches && number.kind == TokenKind::Number => (1, named(number)),
        ("?", _) => (0, None),
        ("%", [letter, ..]) if touches && letter.text == "s" => (1, None),
        ("%", [open, name, close, letter, ..])
            if touches && open.is("(") && close.is(")") && letter.text == "s" =>
        {
            (4, named(name))
        }
        (":" | "@", [name, ..]) if touches && name.kind == TokenKind::Word => (1, named(name)),
        _ => return None,
    };
    Some((token.end() - 1, at + length, name))
}

fn stands(within: Within, before: &[Token<'_>], after: &[Token<'_>]) -> Stands {
    let follows = |words: &[&str]| before.last().is_some_and(|own| own.is_any(words));
    let goes_on =
        after.first().is_some_and(|own| own.kind == TokenKind::Symbol && !own.is_any(&[",", ")", ";"]));
    match before {
        _ if follows(&["WHEN"]) => Stands::Elsewhere,
        _ if follows(&["LIMIT"]) && after.first().is_some_and(|own| own.is(",")) => Stands::AsOffset,
        _ if follows(&["FIRST", "NEXT"]) || within.clause == "LIMIT" => Stands::AsLimit,
        _ if within.clause == "OFFSET" => Stands::AsOffset,
        _ if follows(&["BY", ","]) && within.is_directly("BY") && !goes_on => Stands::AsKey,
        _ if follows(&["LIKE", "ILIKE", "GLOB"]) && !after.first().is_some_and(|own| own.is("||")) => {
            Stands::AsPattern(if follows(&["GLOB"]) { '*' } else { '%' })
        }
        _ if follows(&["IN"]) => Stands::AsList,
        [.., word, open] if word.is_any(&["ANY", "ALL", "SOME"]) && open.is("(") => Stands::AsArray,
        _ => Stands::Elsewhere,
    }
}

/// The type after `::` or a CAST's AS, and the tokens after that.
fn cast<'t, 'a>(before: &[Token<'_>], after: &'t [Token<'a>]) -> (Option<String>, &'t [Token<'a>]) {
    let is_in_cast = matches!(before, [.., word, open] if word.is("CAST") && open.is("("));
    match after {
        [sign, name, rest @ ..] if sign.is("::") || (is_in_cast && sign.is("AS")) => {
            let brackets = if rest.first().is_some_and(|own| own.is("[")) { "[]" } else { "" };
            let closings = brackets.len() + usize::from(sign.is("AS"));
            (Some(name.unquoted().to_lowercase() + brackets), rest.get(closings..).unwrap_or_default())
        }
        _ => (None, after),
    }
}

pub fn marks(dialect: Dialect, sql: &str) -> Vec<Mark> {
    if !sql.contains(['?', '$', ':', '@', '%']) && !sql.contains("sqlc.") {
        return Vec::new();
    }
    let (tokens, mut marks) = (dialect.tokenize(sql), Vec::<Mark>::new());
    // A variable that the statement sets is no parameter.
    if tokens.windows(2).any(|pair| pair[0].kind == TokenKind::Parameter && pair[1].is_any(&[":=", ":"])) {
        return marks;
    }
    let (surroundings, mut at, mut highest) = (tokens::surroundings(&tokens), 0, 0_usize);
    while at < tokens.len() {
        // After a value, a `?`, an `@` or a `%` is an operator.
        let follows_value = at > 0 && {
            let last = &tokens[at - 1];
            // An array's slice may have no lower end.
            let opens_slice = last.is("[") && tokens[at].is(":") && !(at > 1 && tokens[at - 2].is("ARRAY"));
            last.ends_value() || opens_slice || marks.last().is_some_and(|own| own.range.end == last.end())
        };
        if let Some((start, last, name)) = mark_at(&tokens, at, follows_value) {
            let (before, after) =
                (&tokens[..at + usize::from(start > tokens[at].start)], &tokens[last + 1..]);
            let (cast, then) = cast(before, after);
            let number = name.as_ref().map_or(Some(highest.saturating_add(1)), |name| name.parse().ok());
            highest = highest.max(number.unwrap_or(0));
            marks.push(Mark {
                range: start..tokens[last].end(),
                is_bare: name.is_none(),
                name: number.map(|own| own.to_string()).or(name).unwrap_or_default(),
                stands: stands(surroundings[at], before, after),
                cast,
                typed: None,
                is_optional: then.first().is_some_and(|own| own.is_any(&["IS", "ISNULL", "NOTNULL"]))
                    || tokens[at..=last].iter().any(|own| own.is("narg")),
            });
            at = last;
        }
        at += 1;
    }
    marks
}

/// `describe` gets the statement with `$1` and so on. Python's drivers write literals themselves, which get no type.
pub fn type_marks(sql: &str, marks: &mut [Mark], describe: impl FnOnce(&str) -> Vec<Typed>) {
    let names = marks.iter().map(|mark| mark.name.clone()).collect_vec();
    if names.is_empty() || marks.iter().any(|mark| sql[mark.range.clone()].starts_with('%')) {
        return;
    }
    let positions: FxHashMap<&String, usize> = names.iter().unique().zip(0..).collect();
    let position = |mark: &Mark| positions[&mark.name];
    let types = describe(&tokens::spliced(
        sql,
        marks.iter().map(|own| (own.range.clone(), format!(" ${} ", position(own) + 1))),
    ));
    for mark in marks {
        mark.typed = types.get(position(mark)).cloned();
    }
}

/// A statement with a literal for each mark.
pub struct Bound {
    pub sql: String,
    /// Each stretch of the statement that was replaced, and the length of what stands there now.
    splices: Vec<(Range<usize>, usize)>,
}

impl Bound {
    pub fn new(dialect: Dialect, sql: &str, marks: &[Mark], value_of: impl Fn(&Mark) -> Value) -> Self {
        let counts = marks.iter().counts_by(|mark| &mark.name);
        let splice = |mark: &Mark| {
            let value = value_of(mark);
            let literal = dialect.literal(&value);
            // A server types a parameter once, but a literal anew at each place.
            let is_repeated = counts[&mark.name] > 1;
            // A literal beside a single would also be read with more digits.
            let literal = match mark
                .typed
                .as_ref()
                .filter(|own| is_repeated || own.shape == Shape::Single)
                .map(|own| &own.sql)
            {
                // In quotes, a fraction is refused where the driver's would be, and not rounded.
                Some(typed) if matches!(value, Value::Real(_)) && typed.contains("int") => {
                    format!("CAST('{literal}' AS {typed})")
                }
                Some(typed) => format!("CAST({literal} AS {typed})"),
                None => literal,
            };
            let literal = match mark.stands {
                Stands::AsList => format!("({literal})"),
                Stands::AsKey => format!("coalesce({literal}, NULL)"),
                _ if literal.starts_with('-') || literal.contains("||") => format!("({literal})"),
                _ => literal,
            };
            let gap = |next: Option<char>| {
                if next.is_some_and(|own| own.is_alphanumeric() || "'_.".contains(own)) { " " } else { "" }
            };
            let [before, after] =
                [sql[..mark.range.start].chars().next_back(), sql[mark.range.end..].chars().next()].map(gap);
            (mark.range.clone(), format!("{before}{literal}{after}"))
        };
        let mut splices: Vec<_> = marks.iter().map(splice).collect();
        // Python's drivers take a doubled percent sign for one, within quotes too.
        if marks.iter().any(|mark| sql[mark.range.clone()].starts_with('%')) {
            splices.extend(sql.match_indices("%%").map(|(at, _)| (at..at + 2, "%".to_owned())));
            splices.sort_by_key(|(range, _)| range.start);
        }
        let lengths = splices.iter().map(|(range, text)| (range.clone(), text.len())).collect();
        Self { sql: tokens::spliced(sql, splices), splices: lengths }
    }

    /// Where a byte of it came from.
    pub fn origin(&self, mut offset: usize) -> usize {
        for (range, length) in &self.splices {
            match offset.checked_sub(range.start) {
                Some(past) if past >= *length => offset = range.end + past - length,
                _ => return offset.min(range.start),
            }
        }
        offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_told_from_operators() {
        let (sqlite, postgres, mysql) = (Dialect::Sqlite, Dialect::Postgres, Dialect::Mysql);
        let cases: [(Dialect, &str, &[&str]); 7] = [
            (sqlite, "SELECT ?, ?5, ?, :a, @b, $c, '?' -- ?", &["1", "5", "6", "a", "b", "c"]),
            (sqlite, "SELECT a %s, a = %s, a IN (%(x)s), sqlc.narg('y')", &["1", "x", "y"]),
            (postgres, "SELECT $2::int, a=:b, a>=@c, a=?, a=%s LIMIT :n", &["2", "b", "c", "3", "4", "n"]),
            (postgres, "SELECT match ? 'k', d ?| x, a[1:n], a[:n], a::text, a <@b, a %s, @ a", &[]),
            (postgres, "SELECT ARRAY[:a], ? % s", &["a", "1"]),
            (mysql, "SELECT ?, @a, :b, @@time_zone", &["1", "a", "b"]),
            (mysql, "SELECT @n := @n + 1", &[]),
        ];
        for (dialect, sql, names) in cases {
            assert_eq!(marks(dialect, sql).iter().map(|mark| &mark.name).collect::<Vec<_>>(), names, "{sql}");
        }
    }

    #[test]
    fn a_literal_means_what_the_bound_value_would() {
        let sql = "SELECT a-%s, a %% 2 FROM t ORDER BY %s, b LIMIT %s";
        let bound = Bound::new(Dialect::Sqlite, sql, &marks(Dialect::Sqlite, sql), |_| Value::Integer(-1));
        assert_eq!(bound.sql, "SELECT a-(-1), a % 2 FROM t ORDER BY coalesce(-1, NULL), b LIMIT (-1)");
        assert_eq!(Some(bound.origin(bound.sql.find("FROM").unwrap())), sql.find("FROM"));
    }
}
