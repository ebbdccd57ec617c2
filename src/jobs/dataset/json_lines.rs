//! Files with one entry on each line, where a bad line costs only itself.

use serde_json::{Map, Value as Json};

pub type Parsed<T> = Result<T, String>;

/// Each line that is not blank, with its number from 1.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    (1..).zip(bytes.split(|&byte| byte == b'\n')).filter(|(_, text)| !text.trim_ascii().is_empty())
}

/// Whether the whole file is a JSON array, or one object over several lines.
pub fn is_one_document(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Json>(bytes)
        .is_ok_and(|whole| whole.is_array() || bytes.trim_ascii().contains(&b'\n'))
}

pub fn text(line: &[u8]) -> Parsed<&str> {
    let text =
        std::str::from_utf8(line).map_err(|_| "the text is not UTF-8; save the file as UTF-8 or UTF-16")?;
    // Files that were joined end to end have a byte-order mark at each seam.
    Ok(text.trim_start_matches('\u{feff}'))
}

fn object(entry: Json) -> Parsed<Map<String, Json>> {
    if let Json::Object(fields) = entry { Ok(fields) } else { Err("it is not a JSON object".to_owned()) }
}

pub fn fields(line: &[u8]) -> Parsed<Map<String, Json>> {
    let invalid = |error: serde_json::Error| {
        format!("not valid JSON: {}", error.to_string().replace("line 1 column", "column"))
    };
    object(serde_json::from_str(text(line)?).map_err(invalid)?)
}

pub fn take_text(fields: &mut Map<String, Json>, name: &str) -> Parsed<Option<String>> {
    match fields.shift_remove(name) {
        None | Some(Json::Null) => Ok(None),
        Some(Json::String(text)) => Ok(Some(text)),
        Some(_) => Err(format!("{name} must be a string")),
    }
}

pub fn take_name(fields: &mut Map<String, Json>, name: &str) -> Parsed<Option<String>> {
    if let Some(number) = fields.get_mut(name).filter(|value| value.is_number()) {
        *number = Json::String(number.to_string());
    }
    take_text(fields, name)
}
