//! What only the text of a CREATE statement tells: CHECKs, collations, generated columns, module arguments.

use crate::data::schema::{Column, Scope, Storage, Table};
use crate::data::value::Value;
use crate::sql::tokens::{self, TokenKind};

/// Fills in an ordinary table's CHECKs, and its columns' collations and generating expressions.
pub fn read_details(table: &mut Table) {
    let tokens = tokens::tokenize(&table.sql);
    // Columns come first and in order, before the table's own constraints.
    for (position, part) in tokens::listed(&tokens).into_iter().enumerate() {
        for (at, token) in tokens::outermost(part) {
            let Some(next) = part.get(at + 1) else { break };
            let expression = || tokens::span(&table.sql, tokens::enclosed(part, at + 1)).to_owned();
            if token.is("CHECK") && next.is("(") {
                table.checks.push(expression());
            } else if let Some(column) = table.columns.get_mut(position) {
                if token.is("AS") && next.is("(") {
                    column.generated = Some(expression());
                } else if token.is("COLLATE") {
                    column.collation = Some(next.unquoted().to_ascii_uppercase());
                }
            }
        }
    }
}

/// The value of a DEFAULT clause, if it is a constant that suits the column.
pub fn constant_default(column: &Column, default: Option<&str>) -> Option<Value> {
    let default = default.unwrap_or("NULL");
    let value = match tokens::tokenize(default)[..] {
        [word] if word.is("NULL") => Value::Null,
        [word] if word.is_any(&["TRUE", "FALSE"]) => Value::Integer(word.is("TRUE").into()),
        [text] if text.kind == TokenKind::String => Value::text(text.unquoted()),
        _ => Value::parse_number(default)?,
    };
    column.kind.fit(&value).filter(|value| column.nullable || !value.is_null())
}

/// How a table gets its rows, by the module that its statement names.
pub fn storage(sql: &str) -> Storage {
    let tokens = tokens::tokenize(sql);
    if !tokens.get(1).is_some_and(|token| token.is("VIRTUAL")) {
        return Storage::Ordinary;
    }
    let module = tokens.iter().skip_while(|token| !token.is("USING")).nth(1);
    let module = module.map(|token| token.unquoted().to_ascii_lowercase()).unwrap_or_default();
    if !["fts3", "fts4", "fts5", "rtree", "rtree_i32"].contains(&module.as_str()) {
        return Storage::Closed(format!("its module, {module}, stores no rows here"));
    }
    let content = tokens::listed(&tokens).into_iter().find_map(|part| match part {
        [option, equals, name] if option.is("content") && equals.is("=") => Some(name.unquoted()),
        _ => None,
    });
    match content {
        None => Storage::Virtual,
        Some(name) if name.is_empty() => Storage::Closed("it is contentless".to_owned()),
        Some(name) => Storage::IndexOf(name.into_owned()),
    }
}

/// The table with its affinities, collations and perhaps its generated columns but no constraint, so that a scan
/// returns its rows in the order in which they were inserted.
pub fn keyless(table: &Table, generates: bool) -> String {
    if table.storage != Storage::Ordinary {
        return table.sql.clone();
    }
    let define = |column: &Column| {
        let mut text = format!("{} {}", tokens::quote(&column.name), column.kind.affinity());
        text.extend(column.collation.iter().map(|name| format!(" COLLATE {}", tokens::quote(name))));
        text.extend(
            column.generated.iter().filter(|_| generates).map(|expression| format!(" AS ({expression})")),
        );
        text.extend(
            column.default.iter().filter(|v| !v.is_null()).map(|value| format!(" DEFAULT ({value})")),
        );
        text
    };
    let columns: Vec<String> = table.columns.iter().map(define).collect();
    format!("CREATE TABLE {} ({})", tokens::quote(&table.name), columns.join(", "))
}

/// It must come before the first table. The encoding decides how texts sort, and what their bytes are.
pub fn encoding_pragma(scope: &Scope) -> Option<String> {
    scope.encoding.as_ref().map(|encoding| format!("PRAGMA encoding = '{encoding}'"))
}
