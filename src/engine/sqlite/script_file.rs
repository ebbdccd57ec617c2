//! A SQLite script as its file holds it.

use std::path::Path;

use crate::sql::tokens::{self, TokenKind};
use crate::support::error::Result;
use crate::support::text_file::{not_utf8, read_as_utf8};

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
