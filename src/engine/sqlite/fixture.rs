//! Writes a witness as a script for the stock `sqlite3` shell.

use super::ddl;
use super::replica::rebuild_statement;
use crate::engine::Exhibit;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, TokenKind};

pub fn script(exhibit: Exhibit<'_>, every_index: bool) -> String {
    let scope = exhibit.scope;
    let mut text = String::from(
        "-- Load it with: sqlite3 :memory: \".read counterexample.sql\"\nPRAGMA foreign_keys = OFF;\n",
    );
    text.extend(ddl::encoding_pragma(scope).map(|sql| sql + ";\n"));
    if exhibit.is_lax {
        text += "PRAGMA ignore_check_constraints = ON;\n";
    }
    let tables = scope.tables.iter().map(|scoped| &scoped.table);
    let indexes = tables.clone().flat_map(|table| &table.indexes).filter(|index| index.unique || every_index);
    let definitions = tables.clone().map(|table| &table.sql).chain(indexes.map(|index| &index.sql));
    for sql in definitions.chain(scope.views.iter().map(|view| &view.sql)) {
        // A stored definition may end in a comment, which would swallow the semicolon.
        text.extend(tokens::statements(sql).map(|statement| for_the_shell(statement.text)));
    }
    text += "\n";
    text.extend(tables.zip(exhibit.tables).flat_map(|(table, rows)| Dialect::Sqlite.inserts(table, rows)));
    text.extend(scope.tables.iter().filter_map(rebuild_statement).map(|sql| sql + ";\n"));
    if !exhibit.writes.is_empty() {
        text.extend(scope.triggers().map(|trigger| for_the_shell(&trigger.sql)));
        text += "\nPRAGMA foreign_keys = ON;\n";
    }
    text
}

/// A definition on lines of its own. The shell drops a carriage return before a line feed, even inside a string.
fn for_the_shell(sql: &str) -> String {
    let tokens = tokens::tokenize(sql);
    // Older versions take only a literal as the message of a RAISE, which no result holds.
    let is_message = |at: usize| at >= 4 && tokens[at - 4].is("RAISE");
    let is_alone_on_its_line = |at: usize| {
        sql[..tokens[at].start].trim_end_matches([' ', '\t']).ends_with('\n')
            && tokens.get(at + 1).is_some_and(|next| sql[tokens[at].end()..next.start].contains('\n'))
    };
    let spelled = tokens.iter().enumerate().filter_map(|(at, token)| {
        // The shell takes such a line for the end of a statement.
        if token.is_any(&["/", "go"]) && is_alone_on_its_line(at) {
            return Some((token.range(), format!("/**/{}", token.text)));
        }
        let is_due = token.kind == TokenKind::String && token.text.contains("\r\n") && !is_message(at);
        is_due.then(|| (token.range(), format!("({})", token.text.replace("\r\n", "' || char(13, 10) || '"))))
    });
    format!("\n{};\n", tokens::spliced(sql, spelled))
}
