//! Text files as editors and shells save them: UTF-8, or UTF-16 with its byte-order mark.

use std::io::{BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use encoding_rs::UTF_8;

use crate::support::error::{Error, Result};

pub const DEFAULT_MEGABYTES: u64 = 256;

static MEGABYTES: AtomicU64 = AtomicU64::new(DEFAULT_MEGABYTES);

static HAS_STANDARD_INPUT: AtomicBool = AtomicBool::new(false);
static STANDARD_INPUT: Mutex<Option<Vec<u8>>> = Mutex::new(None);

/// From now on, the path `-` stands for it. Only the command line wants that.
pub fn offer_standard_input() {
    HAS_STANDARD_INPUT.store(true, Ordering::Relaxed);
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-") && HAS_STANDARD_INPUT.load(Ordering::Relaxed)
}

/// The path of a file that another names. It has a folder before it, so that it is never standard input.
pub fn inside(folder: &Path, path: &str) -> PathBuf {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }.join(path)
}

/// The path of a file that an untrusted `report` names, unless it leads out of the report's folder.
pub fn beside(report: &Path, named: &str) -> Option<PathBuf> {
    let goes_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let (folder, path) = (report.with_file_name("."), report.with_file_name("").join(named));
    // A link could lead out too.
    let real = folder.canonicalize().ok().zip(path.canonicalize().ok());
    let stays = real.is_none_or(|(folder, real)| real.starts_with(folder));
    (stays && Path::new(named).components().all(goes_down)).then_some(path)
}

/// What a message calls a file.
pub fn name_of(path: &Path) -> String {
    if is_standard_input(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// For the whole process.
pub fn limit_size(megabytes: u64) {
    MEGABYTES.store(megabytes, Ordering::Relaxed);
}

/// A pipe or a device has no size to go by, and may have no end.
fn bounded(path: &Path, reader: impl Read, size: u64) -> Result<Vec<u8>> {
    let (megabytes, mut bytes) = (MEGABYTES.load(Ordering::Relaxed), Vec::new());
    let limit = megabytes.saturating_mul(1 << 20);
    if size <= limit {
        bytes.try_reserve_exact(size as usize).map_err(|error| Error::input(path.display(), error))?;
        reader.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(Error::reading(path))?;
    }
    match size.max(bytes.len() as u64) > limit {
        true => Err(Error::input(
            path.display(),
            format!("it passes the limit of {megabytes} MB in a file (--max-file-size)"),
        )),
        false => as_utf8(path, bytes),
    }
}

pub fn read(path: &Path) -> Result<String> {
    as_text(path, read_as_utf8(path)?)
}

/// For a report of ours, which can be of any size. Unless it has been saved anew, it is never held as text.
pub fn read_large_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<serde_json::Result<T>> {
    let mut reader = BufReader::new(std::fs::File::open(path).map_err(Error::reading(path))?);
    match reader.fill_buf().map_err(Error::reading(path))? {
        [b'{' | b'[', b'\n', ..] => Ok(serde_json::from_reader(reader)),
        _ => Ok(serde_json::from_str(&as_text(path, bounded(path, reader, 0)?)?)),
    }
}

pub fn read_standard_input() -> Result<String> {
    let path = Path::new("standard input");
    as_text(path, bounded(path, std::io::stdin(), 0)?)
}

pub fn as_text(path: &Path, bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes)
        .map_err(|error| not_utf8(path, error.as_bytes(), error.utf8_error().valid_up_to()))
}

/// [`read`] for the bytes of a file that is not on disk.
pub fn decoded(name: &Path, bytes: &[u8]) -> Result<String> {
    as_text(name, bounded(name, bytes, bytes.len() as u64)?)
}

/// The file without its BOM, converted if it is UTF-16 and otherwise unchecked.
pub fn read_as_utf8(path: &Path) -> Result<Vec<u8>> {
    if is_standard_input(path) {
        // A suite opens its schema once for each worker.
        let mut kept = STANDARD_INPUT.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes =
            kept.take().map_or_else(|| bounded(Path::new(&name_of(path)), std::io::stdin(), 0), Ok)?;
        return Ok(kept.insert(bytes).clone());
    }
    let file = std::fs::File::open(path).map_err(Error::reading(path))?;
    bounded(path, &file, file.metadata().map_or(0, |own| own.len()))
}

fn as_utf8(path: &Path, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.starts_with(b"SQLite format 3\0") {
        return Err(Error::input(path.display(), "this is a SQLite database, where text was expected"));
    }
    match UTF_8.decode(&bytes) {
        (text, ..) if text.chars().take(2).any(|own| own == '\0') => {
            let cause =
                "it starts with a NUL character, as UTF-16 without a byte-order mark does; save it as UTF-8";
            return Err(Error::input(path.display(), cause));
        }
        (text, _, false) => bytes = text.into_owned().into_bytes(),
        // A dump may hold any bytes, and a bad line costs only itself, so each reader names its own.
        (_, encoding, true) if encoding == UTF_8 => {}
        _ => return Err(Error::input(path.display(), "the file starts as UTF-16 but is not valid UTF-16")),
    }
    // SQLite ends a comment only at a line feed, so it would read such a file as one line.
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    Ok(bytes)
}

pub fn not_utf8(path: &Path, bytes: &[u8], offset: usize) -> Error {
    let line = 1 + bytes[..offset].iter().filter(|&&byte| byte == b'\n').count();
    Error::at_line(&path.display().to_string(), line, "the text is not UTF-8; save it as UTF-8 or UTF-16")
}
