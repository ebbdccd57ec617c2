//! Opens a user's database file so that neither it nor its folder changes.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::OpenFlags;
use tempfile::TempDir;

use super::session::Session;
use crate::engine::limits::Limits;
use crate::support::error::{Error, Result};

const MAGIC: &[u8] = b"SQLite format 3\0";
/// The header byte that is 2 in a database with a write-ahead log.
const JOURNAL_FORMAT: usize = 18;
const WAIT_FOR_LOCK: Duration = Duration::from_millis(1500);

/// The connection, and the folder of the private copy if one was needed.
pub fn open(path: &Path, limits: Limits) -> Result<(Session, Option<TempDir>)> {
    let header = read_header(path)?;
    let real = path.canonicalize().map_err(Error::reading(path))?;
    let (log, index) = (beside(&real, "-wal"), beside(&real, "-shm"));
    let mut copy = None;
    // A plain read-only connection would leave a log and its index behind; an immutable one ignores the log.
    let uri = match (header.get(JOURNAL_FORMAT) == Some(&2), log.exists(), index.exists()) {
        (false, false, _) => uri(&real, "mode=ro"),
        (true, false, _) => uri(&real, "immutable=1"),
        (_, true, true) => uri(&real, "mode=ro&readonly_shm=1"),
        (_, true, false) => {
            let folder = copy.insert(TempDir::new().map_err(Error::writing(&std::env::temp_dir()))?);
            let private = folder.path().join("source.sqlite");
            std::fs::copy(&real, &private).map_err(Error::reading(path))?;
            std::fs::copy(&log, beside(&private, "-wal")).map_err(Error::reading(&log))?;
            uri(&private, "mode=ro")
        }
    };
    let unusable = |cause: String| Error::input(path.display(), cause);
    let session = Session::open(&uri, OpenFlags::SQLITE_OPEN_READ_ONLY, limits)
        .map_err(|failure| unusable(failure.message))?;
    session.connection.busy_timeout(WAIT_FOR_LOCK).map_err(|error| unusable(error.to_string()))?;
    Ok((session, copy))
}

fn read_header(path: &Path) -> Result<Vec<u8>> {
    let mut header = Vec::new();
    let file = std::fs::File::open(path).map_err(Error::reading(path))?;
    file.take(100).read_to_end(&mut header).map_err(Error::reading(path))?;
    let is_text = header.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    let cause = match header.as_slice() {
        _ if header.starts_with(MAGIC) => return Ok(header),
        [] => "the file is empty, not a SQLite database",
        _ if is_text => "this is text, not a SQLite database; a SQL script goes to --schema",
        _ => "this is not a SQLite database, or it is encrypted",
    };
    Err(Error::input(path.display(), cause))
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Escapes the path, so that a `?`, `#` or `%` in it is not taken for part of the URI.
fn uri(path: &Path, options: &str) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file:{}?{options}", path.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>())
}
