//! Text files as editors and shells save them: UTF-8 with or without a BOM, or UTF-16.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};
use crate::tokens::{self, TokenKind};

pub fn read(path: &Path) -> Result<String> {
    as_text(path, read_as_utf8(path)?)
}

pub fn read_standard_input() -> Result<String> {
    let (path, mut bytes) = (Path::new("standard input"), Vec::new());
    std::io::stdin().read_to_end(&mut bytes).map_err(Error::reading(path))?;
    as_text(path, as_utf8(path, bytes)?)
}

fn as_text(path: &Path, bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes)
        .map_err(|error| not_utf8(path, error.as_bytes(), error.utf8_error().valid_up_to()))
}

/// Reads a SQL script. A `.dump` writes text that is not UTF-8 as it is, so string literals may hold any bytes.
pub fn read_script(path: &Path) -> Result<String> {
    let bytes = match String::from_utf8(read_as_utf8(path)?) {
        Ok(script) => return Ok(script),
        Err(error) => error.into_bytes(),
    };
    // Masking keeps every offset, so that the tokens can be looked up in the bytes.
    let masked: String = bytes.iter().map(|&byte| if byte.is_ascii() { byte as char } else { '_' }).collect();
    let (mut script, mut copied) = (String::new(), 0);
    for token in tokens::scan(&masked) {
        let raw = &bytes[token.start..token.end()];
        if std::str::from_utf8(raw).is_ok() {
            continue;
        }
        if token.kind != TokenKind::String {
            return Err(not_utf8(path, &bytes, token.start));
        }
        let mut quotes = 0;
        let undoubled = raw[1..raw.len() - 1].iter().copied().filter(|&byte| {
            quotes += usize::from(byte == b'\'');
            byte != b'\'' || quotes % 2 == 0
        });
        script += &String::from_utf8_lossy(&bytes[copied..token.start]);
        script += &format!("(CAST(x'{}' AS TEXT))", hex::encode(undoubled.collect::<Vec<_>>()));
        copied = token.end();
    }
    Ok(script + &String::from_utf8_lossy(&bytes[copied..]))
}

/// The file without its BOM, converted if it is UTF-16 and otherwise unchecked.
pub fn read_as_utf8(path: &Path) -> Result<Vec<u8>> {
    as_utf8(path, std::fs::read(path).map_err(Error::reading(path))?)
}

fn as_utf8(path: &Path, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.starts_with(b"SQLite format 3\0") {
        return Err(Error::input(path.display(), "this is a SQLite database, where text was expected"));
    }
    let (encoding, bom) = Encoding::for_bom(&bytes).unwrap_or(match bytes[..] {
        [1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    if encoding == UTF_8 {
        bytes.drain(..bom);
    } else {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[bom..]);
        let broken = || Error::input(path.display(), "the file starts as UTF-16 but is not valid UTF-16");
        bytes = text.ok_or_else(broken)?.into_owned().into_bytes();
    }
    // SQLite ends a comment only at a line feed, so it would read such a file as one line.
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    Ok(bytes)
}

fn not_utf8(path: &Path, bytes: &[u8], offset: usize) -> Error {
    let line = 1 + bytes[..offset].iter().filter(|&&byte| byte == b'\n').count();
    Error::at_line(&path.display().to_string(), line, "the text is not UTF-8; save it as UTF-8 or UTF-16")
}
