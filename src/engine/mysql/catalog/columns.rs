//! A column and its type, from its line in a CREATE TABLE.

use itertools::Itertools;

use super::geometry;
use crate::data::schema::{Column, Kind, Shape, Typed};
use crate::data::value::Value;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token, TokenKind};

const YEARS: Shape = Shape::Span(1901, 2155);
const TINY_TEXT_BYTES: usize = 255;

/// An expression without the character set that the server prints before each string.
pub fn plain(sql: &str) -> String {
    let pairs = Dialect::Mysql.scan(sql).tuple_windows();
    let introducers =
        pairs.filter(|(own, next)| own.text.starts_with("_utf8") && next.kind == TokenKind::String);
    tokens::spliced(sql, introducers.map(|(own, _)| (own.range(), "")))
}

/// `collation` is the table's, or its character set if it has that set's first.
pub fn read(line: &str, tokens: &[Token<'_>], collation: &str) -> Column {
    let outer = tokens::outermost(tokens).skip(2).collect_vec();
    let place = |word: &str| outer.iter().find(|(_, own)| own.is(word)).map(|&(at, _)| at);
    let after = |word: &str| tokens.get(place(word)? + 1);
    let name = tokens.get(1).map_or("", |own| own.text);
    let inside = if tokens.get(2).is_some_and(|own| own.is("(")) { tokens::enclosed(tokens, 2) } else { &[] };
    let arguments =
        inside.iter().filter(|own| !own.is(",")).map(|own| own.unquoted().into_owned()).collect_vec();
    // BOOLEAN is another name for it, and it holds any other number of its size too.
    let is_flag = name == "tinyint" && arguments == ["1"];
    let collation = after("COLLATE").or(after("SET")).map_or(collation, |own| own.text);
    let mut typed = typed(name, arguments, place("unsigned").is_some(), collation);
    let system = after("SRID").and_then(|own| own.text.parse().ok());
    typed.shape = geometry::shape(name, system.unwrap_or(0)).unwrap_or(typed.shape);
    let nullable =
        !outer.iter().tuple_windows().any(|((_, own), (_, next))| own.is("NOT") && next.is("NULL"));
    let default = match after("DEFAULT") {
        Some(own) if own.kind == TokenKind::String && !own.text.contains('\\') => {
            typed.shape.fit(&Value::text(own.unquoted()))
        }
        own => (nullable && own.is_none_or(|own| own.is("NULL"))).then_some(Value::Null),
    };
    let is_padded = !collation.contains("_0900_");
    Column {
        name: tokens[0].unquoted().into_owned(),
        declared: tokens::span(
            line,
            &tokens[1..tokens.len().min(if inside.is_empty() { 2 } else { inside.len() + 4 })],
        )
        .to_owned(),
        kind: if is_flag { Kind::Boolean } else { typed.shape.kind() },
        nullable,
        default,
        // To the search, a collation that pads with spaces is one that trims them.
        collation: (is_padded && matches!(typed.shape, Shape::Text { .. })).then(|| "RTRIM".to_owned()),
        generated: place("AS").map(|at| plain(tokens::span(line, tokens::enclosed(tokens, at + 1)))),
        typed: Some(typed.into()),
    }
}

fn typed(name: &str, arguments: Vec<String>, is_unsigned: bool, collation: &str) -> Typed {
    let size = |at: usize| arguments.get(at).and_then(|own| own.parse::<usize>().ok());
    let integer = |bits: u32| match is_unsigned {
        true => (Shape::Span(0, (1 << bits) - 1), "UNSIGNED".to_owned()),
        false => (Shape::Integer { bits }, "SIGNED".to_owned()),
    };
    let ignores_case = !["_bin", "_cs", "_ks"].iter().any(|end| collation.ends_with(end));
    let text = |length: Option<usize>| Shape::Text { length, is_padded: name == "char", ignores_case };
    let cast = |shape: Shape, sql: &str| (shape, sql.to_owned());
    let examples = |texts: &[&str]| Shape::Examples(texts.iter().map(|&own| own.to_owned()).collect());
    let (shape, sql) = match name {
        "tinyint" => integer(8),
        "smallint" => integer(16),
        "mediumint" => integer(24),
        "int" => integer(32),
        "bigint" => integer(64),
        "bit" => cast(Shape::Span(0, (1 << size(0).unwrap_or(1).min(64)) - 1), "UNSIGNED"),
        "year" => cast(YEARS, "UNSIGNED"),
        "decimal" => (
            Shape::Decimal(size(0).zip(size(1)).map(|(all, scale)| (all as i32, scale as i32))),
            format!("DECIMAL({})", arguments.join(", ")),
        ),
        "float" => cast(Shape::Single, "FLOAT"),
        "double" => cast(Shape::Double, "DOUBLE"),
        "char" | "varchar" => cast(text(size(0)), "CHAR"),
        "tinytext" => cast(text(Some(TINY_TEXT_BYTES)), "CHAR"),
        "text" | "mediumtext" | "longtext" => cast(text(None), "CHAR"),
        "date" => cast(Shape::Date, "DATE"),
        "datetime" | "timestamp" => (
            Shape::Timestamp { has_fraction: size(0).is_some() },
            format!("DATETIME({})", size(0).unwrap_or(0)),
        ),
        "time" => cast(Shape::Time, "TIME"),
        "json" => cast(Shape::Json, "JSON"),
        "enum" => cast(Shape::Enum(arguments), "CHAR"),
        "set" => {
            let pairs = arguments.iter().tuple_windows().map(|(a, b)| format!("{a},{b}"));
            let sets = arguments.iter().cloned().chain(pairs).chain([String::new(), arguments.join(",")]);
            cast(Shape::Examples(sets.unique().collect()), "CHAR")
        }
        _ if name.ends_with("blob") || name.ends_with("binary") => cast(Shape::Bytes, "BINARY"),
        _ => cast(examples(&[]), "BINARY"),
    };
    Typed { shape, sql }
}
