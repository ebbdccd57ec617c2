//! Lets a fuzz target run the readers that otherwise need a server or a git repository.

use std::path::Path;

use crate::engine::{self, EngineKind, Source};
use crate::jobs::review::queries;
use crate::support::error::Result;

/// A server's script as it was read, and the offset and text of each statement that would be sent.
pub fn dump_statements(path: &Path, kind: EngineKind) -> Result<(String, Vec<(usize, String)>)> {
    let script = Source::read_script(path, kind)?;
    let statements = if kind == EngineKind::Mysql {
        engine::mysql_pieces(&script).collect()
    } else {
        let pieces = engine::postgres_pieces(&script).map_while(std::result::Result::ok);
        let kept = pieces.inspect(|piece| drop(piece.subject())).filter(|piece| !piece.is_foreign());
        kept.map(|piece| (piece.start, piece.adapted().into_owned())).collect()
    };
    Ok((script, statements))
}

/// The line and text of each query in an application's file, and then of each view that it leaves as a migration.
pub fn named_queries(script: &str, kind: EngineKind) -> [Vec<(usize, String)>; 2] {
    let (dialect, file) = (kind.dialect(), Path::new("queries.sql"));
    let views = queries::views_after(dialect, &[(file.to_owned(), script.to_owned())]);
    [queries::in_file(dialect, file, script), views]
        .map(|all| all.into_iter().map(|own| (own.line, own.sql(false).to_owned())).collect())
}
