//! Freezes the clock by writing one instant in the place of whatever reads it.

use std::borrow::Cow;
use std::ops::Range;

use super::client::{DATED_TYPES, Listener, Step};
use super::session::{Pace, Session};
use crate::data::calendar::CLOCK_FUNCTIONS;
use crate::engine::limits::Limits;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token, TokenKind, Within};

/// Each with its type.
const KEYWORDS: [(&str, &str); 5] = [
    ("current_timestamp", "timestamptz"),
    ("current_date", "date"),
    ("current_time", "timetz"),
    ("localtimestamp", "timestamp"),
    ("localtime", "time"),
];
/// The words for which a date or a time reads the clock, each with what makes it of the instant.
const WORDS: [(&str, &str); 4] =
    [("now", ""), ("today", "::date"), ("tomorrow", "::date + 1"), ("yesterday", "::date - 1")];
const DATED_NAMES: [&str; 9] =
    ["date", "time", "timetz", "timestamp", "timestamptz", "zone", "daterange", "tsrange", "tstzrange"];
/// What may stand between a string and the last type that it is cast to.
const CASTING: [&str; 9] = ["::", "AS", ")", "text", "varchar", "character", "varying", "pg_catalog", "."];
/// What ends one result, besides the clauses that every dialect has.
const AFTER_A_RESULT: [&str; 6] = [",", ")", ";", "OFFSET", "FETCH", "ON"];

/// Where a string has such a word, and what makes it. `'today 09:00'` and `'[today,)'` have one, and prose has none.
fn words_in(token: Token<'_>) -> Vec<(Range<usize>, &'static str)> {
    let (mut found, mut start) = (Vec::new(), 0);
    let runs = token.text.as_bytes().chunk_by(|a, b| a.is_ascii_alphabetic() == b.is_ascii_alphabetic());
    for run in runs.filter(|_| token.kind == TokenKind::String) {
        let word = WORDS.iter().find(|(word, _)| word.as_bytes().eq_ignore_ascii_case(run));
        found.extend(word.map(|(_, making)| (start..start + run.len(), *making)));
        start += run.len();
    }
    found
}

/// Whether the string at a position is typed as a date or a time by the words around it.
fn is_cast(tokens: &[Token<'_>], at: usize) -> bool {
    let mut after = tokens[at + 1..].iter().enumerate().skip_while(|(_, own)| own.is_any(&CASTING));
    tokens[..at].last().is_some_and(|own| own.is_any(&DATED_NAMES))
        || after
            .next()
            .is_some_and(|(gap, own)| own.is_any(&DATED_NAMES) && tokens[at + gap].is_any(&["::", "AS", "."]))
}

/// A string in a function's body that may read the clock, and that we cannot freeze since its type is not written.
pub fn untyped_reading(body: &str, returns_text: bool) -> Option<&str> {
    let tokens = Dialect::Postgres.tokenize(body);
    let is_message = |at: usize| tokens[..at].iter().rev().take(2).any(|own| own.is("RAISE"));
    let is_label = |at: usize| {
        returns_text
            && tokens[..at].last().is_some_and(|own| own.is_any(&["THEN", "ELSE", "RETURN", "SELECT"]))
    };
    let reads = |&at: &usize| {
        !words_in(tokens[at]).is_empty() && !is_cast(&tokens, at) && !is_label(at) && !is_message(at)
    };
    (0..tokens.len()).find(reads).map(|at| tokens[at].text)
}

/// A quick test that lets most texts pass unread.
pub fn may_be_read(sql: &str) -> bool {
    let is_telling = |token: Token<'_>| {
        let mut words = CLOCK_FUNCTIONS.into_iter().chain(KEYWORDS.map(|(word, _)| word)).chain(["age"]);
        words.any(|word| token.names(word))
            || !words_in(token).is_empty()
            || (token.kind == TokenKind::String
                && token.text.starts_with('$')
                && may_be_read(&token.unquoted()))
    };
    Dialect::Postgres.scan(sql).any(is_telling)
}

/// A query, or the definition of a view, a function or a default, as it reads at the instant of `limits`.
pub fn frozen<'s>(sql: &'s str, session: &mut Session, limits: &Limits) -> Cow<'s, str> {
    if !may_be_read(sql) {
        return sql.into();
    }
    let instant = jiff::Timestamp::from_millisecond(limits.now).unwrap_or_default();
    let tokens = Dialect::Postgres.tokenize(sql);
    let mut freezer = Freezer {
        sql,
        surroundings: tokens::surroundings(&tokens),
        tokens,
        instant: format!("'{instant}'::timestamptz"),
        session,
        limits,
    };
    let splices: Vec<_> = (0..freezer.tokens.len()).filter_map(|at| freezer.splice(at)).collect();
    tokens::spliced(sql, splices).into()
}

struct Freezer<'a> {
    sql: &'a str,
    tokens: Vec<Token<'a>>,
    surroundings: Vec<Within>,
    instant: String,
    session: &'a mut Session,
    limits: &'a Limits,
}

impl Freezer<'_> {
    fn is(&self, at: usize, words: &[&str]) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_any(words))
    }

    fn splice(&mut self, at: usize) -> Option<(Range<usize>, String)> {
        let token = self.tokens[at];
        if token.kind == TokenKind::String {
            return Some((token.range(), self.body(token).or_else(|| self.moment(at))?));
        }
        let is_qualified = self.is(at.wrapping_sub(1), &["."]);
        let first = if is_qualified {
            at.checked_sub(2).filter(|&at| self.tokens[at].names("pg_catalog"))?
        } else {
            at
        };
        let arguments = self.is(at + 1, &["("]).then(|| tokens::enclosed(&self.tokens, at + 1));
        let type_name = match arguments {
            _ if self.is(first.wrapping_sub(1), &["AS", "FUNCTION"]) => return None,
            Some([]) if CLOCK_FUNCTIONS.iter().any(|name| token.names(name)) => "timestamptz",
            Some(arguments) if token.names("age") && tokens::split_at_commas(arguments).len() == 1 => {
                let after = self.tokens[at + 1].end();
                return Some((after..after, format!("{}::date, ", self.instant)));
            }
            _ => KEYWORDS.iter().find(|(word, _)| token.is(word))?.1,
        };
        let last =
            Some(at + arguments.map_or(0, |own| own.len() + 2)).filter(|&last| last < self.tokens.len())?;
        let precision =
            arguments.and_then(<[_]>::first).map_or(String::new(), |digits| format!("({})", digits.text));
        let constant = format!("CAST({} AS {type_name}{precision})", self.instant);
        let Some(casts) = self.casts_of_result(first, last) else {
            return Some((self.tokens[first].start..self.tokens[last].end(), constant));
        };
        // A result keeps its name.
        let name = tokens::quote(&token.unquoted().to_ascii_lowercase());
        let text = format!("{constant}{} AS {name}", tokens::span(self.sql, casts));
        Some((self.tokens[first].start..self.tokens[last + casts.len()].end(), text))
    }

    /// The casts that follow some tokens, if with those they are a whole result that has no alias.
    fn casts_of_result(&self, first: usize, last: usize) -> Option<&[Token<'_>]> {
        let is_listed =
            ["SELECT", "RETURNING"].into_iter().any(|clause| self.surroundings[first].is_directly(clause));
        let rest = &self.tokens[last + 1..];
        let mut casts = 0;
        while let Some(own) = rest.get(casts).filter(|own| casts > 0 || own.is("::")) {
            casts += match () {
                _ if own.is_any(&["::", "."]) => 2,
                _ if own.is("(") => tokens::enclosed(rest, casts).len() + 2,
                _ if own.is_any(&["WITH", "WITHOUT", "TIME", "ZONE", "VARYING"]) => 1,
                _ => break,
            };
        }
        let starts = self.is(first.wrapping_sub(1), &["SELECT", "DISTINCT", "RETURNING", ","]);
        let ends = rest
            .get(casts)
            .is_none_or(|next| next.is_any(&AFTER_A_RESULT) || tokens::ends_results(rest, casts));
        (is_listed && starts && ends).then(|| rest.get(..casts))?
    }

    /// The body of a function, as the server writes its definition.
    fn body(&mut self, token: Token<'_>) -> Option<String> {
        let tag = &token.text[..token.text.strip_prefix("$function")?.find('$')? + "$function$".len()];
        Some(format!("{tag}{}{tag}", frozen(&token.unquoted(), self.session, self.limits)))
            .filter(|_| self.is(0, &["CREATE"]))
    }

    /// What a string such as `'today'` stands for, if it is taken for a date or a time.
    fn moment(&mut self, at: usize) -> Option<String> {
        let token = self.tokens[at];
        let words = Some(words_in(token)).filter(|words| !words.is_empty())?;
        if !is_cast(&self.tokens, at) {
            // The server gives a parameter the type that it would give the string.
            let numbers = self.tokens.iter().filter(|own| own.kind == TokenKind::Parameter);
            let number = 1 + numbers.filter_map(|own| own.text[1..].parse::<usize>().ok()).max().unwrap_or(0);
            let asked =
                [Step::once(tokens::spliced(self.sql, [(token.range(), format!("${number}"))])).described()];
            let described = self.session.fly(&asked, Pace::CHORES, &mut Listener::new(*self.limits));
            described.parameters.last().filter(|type_id| DATED_TYPES.contains(type_id))?;
        }
        let mut frozen = |(place, making): (Range<usize>, &str)| {
            let asked = [Step::once(format!("SELECT ({}{making})::text", self.instant))];
            Some((
                place,
                self.session.run(&asked, Pace::CHORES, self.limits).ok()?[0].values[0].as_str()?.to_owned(),
            ))
        };
        Some(tokens::spliced(token.text, words.into_iter().map(&mut frozen).collect::<Option<Vec<_>>>()?))
    }
}
