//! SQL text cut into tokens, so that it can be read and spliced without a parser. The rules here are SQLite's.

mod clauses;
pub mod mysql;
pub(super) mod postgres;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

pub use clauses::{
    LATER_CLAUSES, SET_OPERATORS, Within, clause_start, ends_results, opens_clause, surroundings, value_ends,
};

/// What SQLite calls the hidden key of a row.
pub const ROWID_NAMES: [&str; 3] = ["rowid", "oid", "_rowid_"];
/// SQLite's functions that give a document as a table.
pub const JSON_WALKERS: [&str; 4] = ["json_each", "json_tree", "jsonb_each", "jsonb_tree"];
/// The first tokens of a query on a server.
pub const QUERY_STARTS: [&str; 5] = ["SELECT", "WITH", "VALUES", "TABLE", "("];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword or a bare name.
    Word,
    /// A name in `"`, `` ` `` or `[]`.
    Quoted,
    String,
    Number,
    Blob,
    Parameter,
    Symbol,
    /// A quote that never closes.
    Unclosed,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// Byte offset in the whole text.
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Whether this is the keyword or symbol `word`. Quoted text never is.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Quoted)
    }

    /// Whether this could stand for `name`. SQLite takes a string for a name in several places.
    pub fn names(&self, name: &str) -> bool {
        (self.is_name() || self.kind == TokenKind::String) && self.unquoted().eq_ignore_ascii_case(name)
    }

    /// The text of a string or name without its quotes.
    pub fn unquoted(&self) -> Cow<'a, str> {
        if !matches!(self.kind, TokenKind::Quoted | TokenKind::String) {
            return Cow::Borrowed(self.text);
        }
        if self.text.starts_with(['$', 'e', 'E']) {
            return Cow::Owned(postgres::unescaped(self.text));
        }
        let (mark, inner) = (&self.text[..1], &self.text[1..self.text.len() - 1]);
        if mark != "[" && inner.contains(mark) {
            Cow::Owned(inner.replace(&mark.repeat(2), mark))
        } else {
            Cow::Borrowed(inner)
        }
    }
}

/// The tokens of `sql`, without blanks and comments.
pub fn scan(sql: &str) -> impl Iterator<Item = Token<'_>> {
    scan_by(sql, next_token)
}

type NextToken = fn(&[u8]) -> (Option<TokenKind>, usize);

pub(super) fn scan_by(sql: &str, next_token: NextToken) -> impl Iterator<Item = Token<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        while start < sql.len() {
            let (kind, length) = next_token(&sql.as_bytes()[start..]);
            let token = kind.map(|kind| Token { kind, text: &sql[start..start + length], start });
            start += length;
            if token.is_some() {
                return token;
            }
        }
        None
    })
}

pub fn tokenize(sql: &str) -> Vec<Token<'_>> {
    scan(sql).collect()
}

/// The kind and length of the token that opens `rest`; blanks and comments have no kind.
pub(super) fn next_token(rest: &[u8]) -> (Option<TokenKind>, usize) {
    let until = |from: usize, end: &[u8]| {
        rest[from..].windows(end.len()).position(|window| window == end).map(|at| from + at + end.len())
    };
    let word_from = |from: usize| from + rest[from..].iter().take_while(|&&byte| in_word(byte)).count();
    let closed = |kind, length: Option<usize>| match length {
        Some(length) => (Some(kind), length),
        None => (Some(TokenKind::Unclosed), rest.len()),
    };
    match rest {
        [0xEF, 0xBB, 0xBF, ..] => (None, 3),
        [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
        [b'-', b'-', ..] => (None, until(2, b"\n").unwrap_or(rest.len())),
        [b'/', b'*', ..] => (None, until(2, b"*/").unwrap_or(rest.len())),
        [b'\'', ..] => closed(TokenKind::String, quoted_length(rest)),
        [b'"' | b'`', ..] => closed(TokenKind::Quoted, quoted_length(rest)),
        [b'[', ..] => closed(TokenKind::Quoted, until(1, b"]")),
        [b'x' | b'X', b'\'', ..] => closed(TokenKind::Blob, until(2, b"'")),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(TokenKind::Number), number_length(rest)),
        [b'?' | b':' | b'@' | b'$', ..] => (Some(TokenKind::Parameter), word_from(1)),
        [byte, ..] if in_word(*byte) => (Some(TokenKind::Word), word_from(1)),
        _ => {
            let long = ["->>", "->", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>"];
            let found = long.iter().find(|symbol| rest.starts_with(symbol.as_bytes()));
            (Some(TokenKind::Symbol), found.map_or(1, |symbol| symbol.len()))
        }
    }
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn quoted_length(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += rest[at..].iter().position(|&byte| byte == rest[0])? + 1;
        if rest.get(at) != Some(&rest[0]) {
            return Some(at);
        }
        at += 1;
    }
}

fn number_length(rest: &[u8]) -> usize {
    let is_hex = matches!(rest, [b'0', b'x' | b'X', ..]);
    let signs_exponent =
        |at: usize| !is_hex && matches!(rest[at], b'+' | b'-') && matches!(rest[at - 1], b'e' | b'E');
    (1..rest.len())
        .find(|&at| !(in_word(rest[at]) || rest[at] == b'.' || signs_exponent(at)))
        .unwrap_or(rest.len())
}

/// One statement of a script, from its first token to its last, without the semicolon.
#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub text: &'a str,
    pub start: usize,
}

/// Splits a script at the semicolons that end statements, which those in a trigger's body do not.
pub fn statements(script: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut tokens = scan(script);
    std::iter::from_fn(move || {
        let first = tokens.find(|token| !token.is(";"))?;
        let (mut before_last, mut last) = (first, first);
        let mut is_trigger = false;
        for (position, token) in tokens.by_ref().enumerate() {
            is_trigger |=
                position < 2 && token.is("TRIGGER") && last.is_any(&["CREATE", "TEMP", "TEMPORARY"]);
            if token.is(";") && (!is_trigger || (before_last.is(";") && last.is("END"))) {
                break;
            }
            (before_last, last) = (last, token);
        }
        Some(Statement { text: &script[first.start..last.end()], start: first.start })
    })
}

/// The line, counted from 1, that holds a byte offset.
pub fn line_of(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Each token that no parenthesis or bracket within `tokens` encloses, with its position.
pub fn outermost<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = (usize, &'t Token<'a>)> {
    let mut depth = 0_usize;
    tokens.iter().enumerate().filter(move |(_, token)| {
        depth = depth.saturating_sub(usize::from(token.is(")") || token.is("]")));
        let outside = depth == 0;
        depth += usize::from(token.is("(") || token.is("["));
        outside
    })
}

/// The tokens inside the parenthesis that opens at `open`.
pub fn enclosed<'t, 'a>(tokens: &'t [Token<'a>], open: usize) -> &'t [Token<'a>] {
    let rest = &tokens[open..];
    let close = outermost(rest).nth(1).map_or(rest.len(), |(at, _)| at);
    &rest[1..close]
}

pub fn split_at_commas<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let commas = outermost(tokens).filter(|(_, token)| token.is(",")).map(|(at, _)| at);
    let mut start = 0;
    let part = |end: usize| &tokens[std::mem::replace(&mut start, end + 1)..end];
    commas.chain([tokens.len()]).map(part).filter(|part| !part.is_empty()).collect()
}

/// The comma-separated parts inside a statement's first parentheses.
pub fn listed<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let open = tokens.iter().position(|token| token.is("("));
    open.map(|open| split_at_commas(enclosed(tokens, open))).unwrap_or_default()
}

/// The part of `sql` that a run of its tokens covers.
pub fn span<'a>(sql: &'a str, tokens: &[Token<'_>]) -> &'a str {
    tokens.first().zip(tokens.last()).map_or("", |(first, last)| &sql[first.start..last.end()])
}

/// `sql` with each range replaced. The ranges come in order, and one that overlaps an earlier one is passed over.
pub fn spliced(sql: &str, splices: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for (range, replacement) in splices {
        if range.start >= copied {
            text += &sql[copied..range.start];
            text += replacement.as_ref();
            copied = range.end;
        }
    }
    text + &sql[copied..]
}

/// Whether any of `words` stands among the tokens as a keyword or a name.
pub(super) fn has_any<'a>(mut tokens: impl Iterator<Item = Token<'a>>, words: &[&str]) -> bool {
    tokens.any(|token| token.is_name() && words.iter().any(|word| token.names(word)))
}

pub fn mentions(sql: &str, words: &[&str]) -> bool {
    has_any(scan(sql), words)
}

/// A name as SQL that can only be read as that name.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The same, but bare where that is safe, for SQL that people read.
pub fn quote_if_needed(name: &str) -> Cow<'_, str> {
    if is_simple_name(name) && !SQLITE_KEYWORDS.has(name) { name.into() } else { quote(name).into() }
}

pub fn is_simple_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Words in upper case with spaces between them, looked up in any case.
pub struct Words(&'static str, OnceLock<FxHashSet<&'static str>>);

impl Words {
    pub const fn new(words: &'static str) -> Self {
        Self(words, OnceLock::new())
    }

    pub fn has(&self, word: &str) -> bool {
        self.1.get_or_init(|| self.0.split(' ').collect()).contains(word.to_ascii_uppercase().as_str())
    }
}

static SQLITE_KEYWORDS: Words = Words::new(
    "ABORT ACTION ADD AFTER ALL ALTER ALWAYS ANALYZE AND AS ASC ATTACH AUTOINCREMENT BEFORE \
    BEGIN BETWEEN BY CASCADE CASE CAST CHECK COLLATE COLUMN COMMIT CONFLICT CONSTRAINT CREATE CROSS CURRENT \
    CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP DATABASE DEFAULT DEFERRABLE DEFERRED DELETE DESC DETACH \
    DISTINCT DO DROP EACH ELSE END ESCAPE EXCEPT EXCLUDE EXCLUSIVE EXISTS EXPLAIN FAIL FILTER FIRST FOLLOWING \
    FOR FOREIGN FROM FULL GENERATED GLOB GROUP GROUPS HAVING IF IGNORE IMMEDIATE IN INDEX INDEXED INITIALLY \
    INNER INSERT INSTEAD INTERSECT INTO IS ISNULL JOIN KEY LAST LEFT LIKE LIMIT MATCH MATERIALIZED NATURAL NO \
    NOT NOTHING NOTNULL NULL NULLS OF OFFSET ON OR ORDER OTHERS OUTER OVER PARTITION PLAN PRAGMA PRECEDING \
    PRIMARY QUERY RAISE RANGE RECURSIVE REFERENCES REGEXP REINDEX RELEASE RENAME REPLACE RESTRICT RETURNING \
    RIGHT ROLLBACK ROW ROWS SAVEPOINT SELECT SET TABLE TEMP TEMPORARY THEN TIES TO TRANSACTION TRIGGER \
    UNBOUNDED UNION UNIQUE UPDATE USING VACUUM VALUES VIEW VIRTUAL WHEN WHERE WINDOW WITH WITHOUT",
);

pub fn quote_all<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(quote).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(sql: &str) -> Vec<&str> {
        scan(sql).map(|token| token.text).collect()
    }

    #[test]
    fn quotes_and_comments_hide_what_they_hold() {
        let sql = "SELECT 'a'';--', [b;], \"c\"\"\" -- d;\n/* e; */ x'00'";
        assert_eq!(texts(sql), ["SELECT", "'a'';--'", ",", "[b;]", ",", "\"c\"\"\"", "x'00'"]);
        assert_eq!(tokenize(sql)[1].unquoted(), "a';--");
    }

    #[test]
    fn numbers_and_operators_are_whole() {
        assert_eq!(texts("1.5e-3-0x1e+.5->>é$1"), ["1.5e-3", "-", "0x1e", "+", ".5", "->>", "é$1"]);
    }

    #[test]
    fn a_trigger_is_one_statement() {
        let trigger = "CREATE TEMP TRIGGER g AFTER INSERT ON t BEGIN SELECT CASE 1 WHEN 1 THEN 2 END; END";
        let script = format!(";{trigger};; SELECT 1 -- last");
        assert_eq!(statements(&script).map(|s| s.text).collect::<Vec<_>>(), [trigger, "SELECT 1"]);
    }

    #[test]
    fn an_unclosed_quote_takes_the_rest() {
        assert_eq!(tokenize("a 'b; c").last().unwrap().kind, TokenKind::Unclosed);
    }
}
