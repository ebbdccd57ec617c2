//! Files with one entry on each line, where a bad line costs only itself.

use itertools::Itertools;
use serde_json::{Map, Value as Json};

pub type Parsed<T> = Result<T, String>;
pub type Object = Map<String, Json>;

/// Each line that is not blank, with its number from 1.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    (1..).zip(bytes.split(|&byte| byte == b'\n')).filter(|(_, text)| !text.trim_ascii().is_empty())
}

/// What is inside a Markdown fence that holds the whole file, or its only JSON, and the number of lines before it.
pub fn unfenced(bytes: &[u8]) -> (usize, &[u8]) {
    let all = bytes.split_inclusive(|&byte| byte == b'\n').collect_vec();
    let label = |at: usize| {
        all[at].trim_ascii().strip_prefix(b"```").filter(|own| own.iter().all(u8::is_ascii_alphanumeric))
    };
    let Some((open, close)) = (0..all.len()).filter(|&at| label(at).is_some()).collect_tuple() else {
        return (0, bytes);
    };
    let is_alone = all[..open].iter().chain(&all[close + 1..]).all(|line| line.trim_ascii().is_empty());
    let is_json = label(open).is_some_and(|own| own.to_ascii_lowercase().starts_with(b"json"));
    let offset = |line: usize| all[..line].iter().map(|own| own.len()).sum::<usize>();
    if is_alone || is_json { (open + 1, &bytes[offset(open + 1)..offset(close)]) } else { (0, bytes) }
}

/// The objects of a JSON array with their positions from 1, or else those on the lines with the lines' numbers.
pub fn objects(bytes: &[u8]) -> Box<dyn Iterator<Item = (usize, Parsed<Object>)> + '_> {
    let (skipped, bytes) = unfenced(bytes);
    let entries = match serde_json::from_slice(bytes) {
        Ok(Json::Array(entries)) => entries,
        Ok(only) if bytes.trim_ascii().contains(&b'\n') => vec![only],
        Err(error) if lines(bytes).next().is_some_and(|(_, first)| first.trim_ascii() == b"[") => {
            return Box::new(std::iter::once((
                skipped + error.line(),
                Err(format!("not valid JSON: {error}")),
            )));
        }
        _ => return Box::new(lines(bytes).map(move |(line, text)| (skipped + line, fields(text)))),
    };
    Box::new((1..).zip(entries.into_iter().map(object)))
}

pub fn text(line: &[u8]) -> Parsed<&str> {
    let text =
        std::str::from_utf8(line).map_err(|_| "the text is not UTF-8; save the file as UTF-8 or UTF-16")?;
    // Files that were joined end to end have a byte-order mark at each seam.
    Ok(text.trim_start_matches('\u{feff}'))
}

/// The parser reads 127 levels, and a suite's report holds a case's other fields three levels further in.
const DEEPEST: usize = 124;

fn depth(value: &Json) -> usize {
    match value {
        Json::Array(members) => 1 + members.iter().map(depth).max().unwrap_or(0),
        Json::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn object(entry: Json) -> Parsed<Object> {
    match entry {
        _ if depth(&entry) > DEEPEST => Err(format!("it is nested more than {DEEPEST} levels deep")),
        Json::Object(fields) => Ok(fields),
        _ => Err("it is not a JSON object".to_owned()),
    }
}

pub fn fields(line: &[u8]) -> Parsed<Object> {
    let invalid = |error: serde_json::Error| {
        format!("not valid JSON: {}", error.to_string().replace("line 1 column", "column"))
    };
    object(serde_json::from_str(text(line)?).map_err(invalid)?)
}

pub fn take_text(fields: &mut Object, name: &str) -> Parsed<Option<String>> {
    match fields.shift_remove(name) {
        None | Some(Json::Null) => Ok(None),
        Some(Json::String(text)) => Ok(Some(text)),
        Some(_) => Err(format!("{name} must be a string")),
    }
}

pub fn take_name(fields: &mut Object, name: &str) -> Parsed<Option<String>> {
    if let Some(number) = fields.get_mut(name).filter(|value| value.is_number()) {
        *number = Json::String(number.to_string());
    }
    take_text(fields, name)
}
