//! A place among the tokens, and the smallest things that can be read there.

use super::lexer::{Kind, Token, tokenize};
use crate::pipe::refusal::{Fault, Refusal, Translated, unsupported};
use crate::sql::query::google::RESERVED;

/// With these, every walk over the tree stays within a small stack.
const DEPTH_LIMIT: usize = 200;
const OPERATOR_LIMIT: usize = 500;

pub struct Parser<'a> {
    pub text: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
    pub depth: usize,
    operators: usize,
}

pub fn syntax<T>(message: impl ToString) -> Translated<T> {
    Err(Refusal::new(Fault::Syntax, message))
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, tokens: tokenize(text), at: 0, depth: 0, operators: 0 }
    }

    pub fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek(0).clone();
        self.at += 1;
        token
    }

    pub fn sees(&self, words: &[&str]) -> bool {
        words.iter().enumerate().all(|(ahead, word)| self.peek(ahead).is(word))
    }

    pub fn sees_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.peek(0).is(word))
    }

    pub fn take_all(&mut self, words: &[&str]) -> bool {
        let is_next = self.sees(words);
        self.at += if is_next { words.len() } else { 0 };
        is_next
    }

    pub fn take(&mut self, word: &str) -> bool {
        self.take_all(&[word])
    }

    pub fn expect(&mut self, word: &str) -> Translated<()> {
        if self.take(word) { Ok(()) } else { self.unexpected(word) }
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Translated<T> {
        let found = self.peek(0);
        match (&found.kind, found.text.to_ascii_uppercase().as_str()) {
            (Kind::Broken(cause), _) => syntax(cause),
            (Kind::End, _) => syntax(format!("expected {wanted}, but the query ends")),
            (_, "%") => syntax("GoogleSQL has no % operator; write MOD(a, b)"),
            (_, "==") => syntax("GoogleSQL has no == operator; write ="),
            (_, "[" | "ARRAY" | "UNNEST") => unsupported("an array"),
            (_, "?" | "@") => unsupported("a parameter"),
            (
                _,
                word @ ("STRUCT" | "INTERVAL" | "ROLLUP" | "CUBE" | "GROUPING" | "TABLESAMPLE" | "QUALIFY"
                | "LATERAL" | "^"),
            ) => unsupported(word),
            _ => syntax(format!("expected {wanted}, but found {}", found.text)),
        }
    }

    pub fn sees_name(&self) -> bool {
        let token = self.peek(0);
        matches!(token.kind, Kind::Name(_)) || (token.kind == Kind::Word && !RESERVED.has(token.text))
    }

    pub fn name(&mut self) -> Translated<String> {
        if self.sees_name() { self.any_name() } else { self.unexpected("a name") }
    }

    /// After a dot, a reserved word is a name too.
    pub fn any_name(&mut self) -> Translated<String> {
        let name = match &self.peek(0).kind {
            Kind::Name(name) => name.clone(),
            Kind::Word => self.peek(0).text.to_owned(),
            _ => return self.unexpected("a name"),
        };
        self.at += 1;
        Ok(name)
    }

    pub fn alias(&mut self) -> Translated<Option<String>> {
        if self.take("AS") || self.sees_name() { self.name().map(Some) } else { Ok(None) }
    }

    /// A list may end in a comma where its clause ends.
    pub fn list<T>(&mut self, read: impl Fn(&mut Self) -> Translated<T>) -> Translated<Vec<T>> {
        let mut all = vec![read(self)?];
        while self.take(",") && !self.sees_any(&["|>", "FROM", "GROUP", ";", ""]) {
            all.push(read(self)?);
        }
        Ok(all)
    }

    pub fn enclosed<T>(&mut self, read: impl FnOnce(&mut Self) -> Translated<T>) -> Translated<T> {
        self.expect("(")?;
        self.descend()?;
        let inside = read(self)?;
        self.depth -= 1;
        self.expect(")").map(|()| inside)
    }

    /// Reads what `words` introduce, if they come next.
    pub fn after<T>(
        &mut self,
        words: &[&str],
        read: impl FnOnce(&mut Self) -> Translated<T>,
    ) -> Translated<Option<T>> {
        if self.take_all(words) { read(self).map(Some) } else { Ok(None) }
    }

    pub fn descend(&mut self) -> Translated<()> {
        self.depth += 1;
        if self.depth > DEPTH_LIMIT {
            unsupported(format!("nesting of more than {DEPTH_LIMIT} levels"))
        } else {
            Ok(())
        }
    }

    pub fn count_operator(&mut self) -> Translated<()> {
        self.operators += 1;
        if self.operators > OPERATOR_LIMIT {
            unsupported(format!("a query of more than {OPERATOR_LIMIT} operators"))
        } else {
            Ok(())
        }
    }

    /// Whether the parenthesis that comes next holds a query, and not an expression or a join.
    pub fn sees_query(&self) -> bool {
        let opens = (0..).take_while(|&ahead| self.peek(ahead).is("(")).take(DEPTH_LIMIT).count();
        if opens == 0 || !["SELECT", "FROM", "WITH"].iter().any(|word| self.peek(opens).is(word)) {
            return false;
        }
        // In `((SELECT 1) + 2)` only the inner one does: what follows each inner query tells.
        let (mut depth, mut least, mut ahead) = (opens, opens, opens);
        while least > 1 && self.peek(ahead).kind != Kind::End {
            depth = depth + usize::from(self.peek(ahead).is("(")) - usize::from(self.peek(ahead).is(")"));
            ahead += 1;
            let goes_on = ["|>", ")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT"];
            if depth < least && !goes_on.iter().any(|word| self.peek(ahead).is(word)) {
                return false;
            }
            least = least.min(depth);
        }
        true
    }
}
