//! Whose SQL a text is: how it is cut into tokens, and how names and values are written in it.

use std::borrow::Cow;

use itertools::Itertools;

use super::tokens::{self, Statement, Token, TokenKind, mysql, postgres};
use crate::data::schema::{Column, Kind, Scope, Shape, Table};
use crate::data::value::{Value, is_unprintable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Sqlite,
    Postgres,
    Mysql,
}

impl Dialect {
    /// What escapes a wildcard in a LIKE that has no ESCAPE.
    pub fn default_escape(self) -> Option<char> {
        (self != Self::Sqlite).then_some('\\')
    }

    /// How many binary digits each of its types of real has.
    pub fn real_precisions(self) -> &'static [u32] {
        if self == Self::Sqlite {
            &[f64::MANTISSA_DIGITS]
        } else {
            &[f64::MANTISSA_DIGITS, f32::MANTISSA_DIGITS]
        }
    }

    /// Whether an interval is a value, which one moment less another gives.
    pub fn has_time_types(self) -> bool {
        self == Self::Postgres
    }

    /// What a number of single precision is good for, as a share of it. MySQL prints only six of its digits.
    pub fn single_tolerance(self) -> f64 {
        if self == Self::Mysql { 1e-5 } else { 1e-6 }
    }

    /// Whether a quotient or an average of exact numbers keeps only a few decimals.
    pub fn rounds_quotients(self) -> bool {
        self == Self::Mysql
    }

    pub fn casts_to_text(self, type_name: &str) -> bool {
        let name = type_name.to_ascii_uppercase();
        name.contains("TEXT") || (self != Self::Sqlite && name.contains("CHAR"))
    }

    /// The tokens of `sql`, without blanks and comments.
    pub fn scan(self, sql: &str) -> impl Iterator<Item = Token<'_>> {
        tokens::scan_by(
            sql,
            match self {
                Self::Sqlite => tokens::next_token,
                Self::Postgres => postgres::next_token,
                Self::Mysql => mysql::next_token,
            },
        )
    }

    pub fn tokenize(self, sql: &str) -> Vec<Token<'_>> {
        self.scan(sql).collect()
    }

    /// Splits a script at the semicolons that end statements.
    pub fn statements(self, script: &str) -> Box<dyn Iterator<Item = Statement<'_>> + '_> {
        match self {
            Self::Sqlite => Box::new(tokens::statements(script)),
            Self::Mysql => Box::new(mysql::statements(script)),
            Self::Postgres => Box::new(postgres::statements(script)),
        }
    }

    /// The columns whose defaults draw a random number.
    pub fn drawn_columns(self, table: &Table) -> Vec<usize> {
        let all = self.tokenize(&table.sql);
        let listed = tokens::listed(&all);
        let draws = |part: &&[Token<'_>]| {
            part.windows(2).any(|call| call[0].is_any(&["random", "rand"]) && call[1].is("("))
        };
        listed.into_iter().filter(draws).filter_map(|part| table.column_named(&part[0].unquoted())).collect()
    }

    /// Whether true and false are values of their own, and a literal must be given its type.
    pub fn is_strictly_typed(self) -> bool {
        self == Self::Postgres
    }

    /// Whether named parameters take numbers too, which `?N` can then refer to.
    pub fn numbers_named_parameters(self) -> bool {
        self == Self::Sqlite
    }

    /// Whether LIKE overlooks case whatever the collation.
    pub fn like_ignores_case(self) -> bool {
        self == Self::Sqlite
    }

    /// Whether `=` overlooks case under a collation that does.
    pub fn has_blind_collations(self) -> bool {
        self == Self::Mysql
    }

    /// Whether one integer divided by another keeps its fraction.
    pub fn divides_exactly(self) -> bool {
        self == Self::Mysql
    }

    /// Whether it refuses to change a table that points at a missing one.
    pub fn writes_need_every_parent(self) -> bool {
        self == Self::Sqlite
    }

    /// The first character outside quotes that looks like a blank and is none.
    pub fn odd_blank(self, sql: &str) -> Option<char> {
        let words = self.scan(sql).filter(|own| !matches!(own.kind, TokenKind::String | TokenKind::Quoted));
        words
            .flat_map(|own| own.text.chars())
            .find(|&own| !own.is_ascii() && (own.is_whitespace() || own == '\u{200B}'))
    }

    /// Whether a server would take it for a query.
    pub fn starts_a_query(self, sql: &str) -> bool {
        self.scan(sql).next().is_some_and(|first| first.is_any(&tokens::QUERY_STARTS))
    }

    /// Whether any of `words` stands in `sql` as a keyword or a name.
    pub fn mentions(self, sql: &str, words: &[&str]) -> bool {
        tokens::has_any(self.scan(sql), words)
    }

    /// Whether any of the queries, or a view or a generated column that they may use, has one of `words`.
    pub fn any_mentions(self, scope: &Scope, queries: &[&str], words: &[&str]) -> bool {
        scope.formulas().chain(queries.iter().copied()).any(|sql| self.mentions(sql, words))
    }

    /// Whether the queries may sort a value in a way of its own, which a function of that value would lose.
    pub fn may_collate(self, scope: &Scope, queries: &[&str]) -> bool {
        let mut columns = scope.tables.iter().flat_map(|scoped| &scoped.table.columns);
        columns.any(|column| column.collation.is_some() || column.typed.is_some())
            || self.any_mentions(scope, queries, &["COLLATE"])
    }

    /// The columns that a piece of SQL could be naming.
    pub fn columns_in(self, table: &Table, sql: &str) -> Vec<usize> {
        let names = self.scan(sql).filter(|token| token.is_name());
        names.filter_map(|token| table.column_named(&token.unquoted())).collect()
    }

    /// The conditions under which a table's partial unique indexes apply.
    pub fn unique_conditions(self, table: &Table) -> impl Iterator<Item = &str> {
        table.indexes.iter().filter(|index| index.unique).filter_map(move |index| {
            let tokens = self.tokenize(&index.sql);
            let (at, _) = tokens::outermost(&tokens).find(|(_, token)| token.is("WHERE"))?;
            Some(tokens::span(&index.sql, &tokens[at + 1..]))
        })
    }

    /// Whether a table's rows have SQLite's hidden key.
    pub fn has_rowid(self, table: &Table) -> bool {
        let options = || self.scan(&table.sql).collect_vec().into_iter().rev().take_while(|own| !own.is(")"));
        self == Self::Sqlite && !options().any(|own| own.is("WITHOUT"))
    }

    /// Whether a name in double quotes that fits no column is a string.
    pub fn takes_names_for_text(self) -> bool {
        self == Self::Sqlite
    }

    /// A name as SQL that can only be read as that name.
    pub fn quote(self, name: &str) -> String {
        if self == Self::Mysql { format!("`{}`", name.replace('`', "``")) } else { tokens::quote(name) }
    }

    /// A name as SQL, bare where that is safe.
    pub fn name(self, name: &str) -> Cow<'_, str> {
        let is_folded = || !name.bytes().any(|byte| byte.is_ascii_uppercase());
        match self {
            Self::Sqlite => tokens::quote_if_needed(name),
            Self::Postgres
                if tokens::is_simple_name(name) && is_folded() && !postgres::KEYWORDS.has(name) =>
            {
                name.into()
            }
            // A name that starts with an underscore may be that of a character set.
            Self::Mysql
                if tokens::is_simple_name(name) && !name.starts_with('_') && !mysql::KEYWORDS.has(name) =>
            {
                name.into()
            }
            _ => self.quote(name).into(),
        }
    }

    /// A literal on one line, with no character that a terminal or a comment would act on.
    pub fn literal(self, value: &Value) -> String {
        match value {
            _ if self == Self::Sqlite => value.to_string(),
            // What a backslash means there depends on a setting.
            Value::Text(bytes) if self == Self::Mysql => match value.as_str() {
                Some(text) if !text.contains(|own| own == '\\' || is_unprintable(own)) => {
                    format!("'{}'", text.replace('\'', "''"))
                }
                _ => format!("_utf8mb4 x'{}'", hex::encode(bytes)),
            },
            Value::Blob(bytes) if self == Self::Mysql => format!("x'{}'", hex::encode(bytes)),
            Value::Real(number) if number.is_infinite() => format!("'{number}'"),
            Value::Blob(bytes) => format!("'\\x{}'", hex::encode(bytes)),
            Value::Text(bytes) => {
                let text = String::from_utf8_lossy(bytes).replace('\'', "''");
                let escaped = |character: char| match character {
                    '\\' => "\\\\".to_owned(),
                    _ if is_unprintable(character) => format!("\\u{:04X}", u32::from(character)),
                    _ => character.to_string(),
                };
                match text.chars().any(is_unprintable) {
                    true => format!("E'{}'", text.chars().map(escaped).join("")),
                    false => format!("'{text}'"),
                }
            }
            _ => value.to_string(),
        }
    }

    /// A literal that the column takes.
    pub fn literal_for(self, column: &Column, value: &Value) -> String {
        match value {
            Value::Integer(truth) if column.shape() == Some(&Shape::Boolean) => (*truth != 0).to_string(),
            // A number is no literal for a type such as a composite one, but its text is.
            Value::Integer(_) | Value::Real(_) if column.kind == Kind::Other => format!("'{value}'"),
            _ => self.literal(value),
        }
    }

    /// The parameter of this number, which then acts as a value of the column does.
    pub fn parameter_like(self, number: usize, column: &Column) -> String {
        let typed = match &column.typed {
            Some(typed) if self == Self::Mysql => format!("CAST(@isitright_{number} AS {})", typed.sql),
            Some(typed) => format!("CAST(${number} AS {})", typed.sql),
            // A CAST lends its affinity as a column would, but would also turn a date into its year.
            None if column.kind.is_numeric() || column.kind == Kind::Text => {
                format!("CAST(?{number} AS {})", column.kind.affinity())
            }
            None => format!("?{number}"),
        };
        match &column.collation {
            Some(collation) => format!("({typed} COLLATE {})", self.quote(collation)),
            None => typed,
        }
    }
}
