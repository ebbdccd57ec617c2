//! A gold or predictions file in any of its forms: JSON, JSON lines, CSV, or one query on each line.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Map, Value as Json};

use super::json_lines::{self, Parsed};
use crate::support::error::{Error, Result};
use crate::support::text_file;

/// A header may come this far down, under a title.
const HEADER_ROWS: usize = 10;

/// An entry's fields, under names in lower case with `_` between words.
pub struct Fields(Map<String, Json>);

pub enum Table {
    /// Each entry and its place in the file. One that was a bare value is under the first of the query's names.
    Entries(Vec<(String, Parsed<Fields>)>),
    /// One JSON object, as BIRD's predictions are.
    Keyed(Map<String, Json>),
    /// Every line, blank ones too.
    Lines(Vec<Parsed<String>>),
}

fn normalized(name: &str) -> String {
    name.to_lowercase()
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .join("_")
}

impl Fields {
    pub fn of(entry: Json, query_name: &str) -> Self {
        match entry {
            Json::Object(fields) => {
                Self(fields.into_iter().map(|(name, value)| (normalized(&name), value)).collect())
            }
            bare => Self(Map::from_iter([(query_name.to_owned(), bare)])),
        }
    }

    /// The first of `names` that the entry has, be it null.
    pub fn get(&self, names: &[&str]) -> Option<&Json> {
        names.iter().find_map(|name| self.0.get(*name))
    }

    /// A spreadsheet's empty cell counts as missing.
    pub fn given(&self, names: &[&str]) -> Option<&Json> {
        self.get(names)
            .filter(|value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()))
    }

    pub fn text(&self, names: &[&str]) -> Parsed<Option<String>> {
        match self.given(names) {
            None => Ok(None),
            Some(Json::String(text)) => Ok(Some(text.trim().to_owned())),
            Some(Json::Number(number)) => Ok(Some(number.to_string())),
            Some(_) => Err(format!("{} must be a string", names[0])),
        }
    }

    /// A spreadsheet may write the id 7 as `7.0`.
    pub fn id(&self, names: &[&str]) -> Parsed<Option<String>> {
        let whole = |id: &str| {
            id.strip_suffix(".0").filter(|digits| digits.parse::<i64>().is_ok()).map(str::to_owned)
        };
        Ok(self.text(names)?.map(|id| whole(&id).unwrap_or(id)))
    }

    pub fn flag(&self, names: &[&str]) -> Parsed<Option<bool>> {
        let Some(value) = self.given(names) else { return Ok(None) };
        match value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase()).as_str() {
            "true" | "yes" | "1" => Ok(Some(true)),
            "false" | "no" | "0" => Ok(Some(false)),
            _ => Err(format!("{} must be true or false", names[0])),
        }
    }
}

/// `query_names` are what the column with the queries may be called.
pub fn read_table(path: &Path, query_names: &[&str]) -> Result<Table> {
    let bytes = text_file::read_as_utf8(path)?;
    let bad = |cause: String| Error::input(path.display(), cause);
    let is_named = |endings: &[&str]| {
        path.extension().is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
    };
    let fields = |entry| Fields::of(entry, query_names[0]);
    let is_entry = |object: &Map<String, Json>| {
        object.keys().any(|name| query_names.contains(&normalized(name).as_str()))
    };
    let has_entry_lines = || {
        json_lines::lines(&bytes)
            .take(HEADER_ROWS)
            .any(|(_, line)| json_lines::fields(line).is_ok_and(|object| is_entry(&object)))
    };
    match serde_json::from_slice(&bytes) {
        Ok(Json::Array(entries)) => {
            return Ok(Table::Entries(
                entries
                    .into_iter()
                    .enumerate()
                    .map(|(at, entry)| (format!("entry {at}"), Ok(fields(entry))))
                    .collect(),
            ));
        }
        Ok(Json::Object(object)) if is_entry(&object) => {
            return Ok(Table::Entries(vec![("entry 0".to_owned(), Ok(fields(object.into())))]));
        }
        Ok(Json::Object(object)) => return Ok(Table::Keyed(object)),
        _ if has_entry_lines() || is_named(&["jsonl", "ndjson"]) => {
            let entry = |(line, text)| {
                (format!("line {line}"), json_lines::fields(text).map(|object| fields(object.into())))
            };
            return Ok(Table::Entries(json_lines::lines(&bytes).map(entry).collect()));
        }
        Err(error) if matches!(bytes.trim_ascii().first(), Some(b'[' | b'{')) => {
            return Err(bad(format!(
                "not valid JSON, or without a field such as {}: {error}",
                query_names[0]
            )));
        }
        _ => {}
    }
    if let Some(entries) = [b',', b';', b'\t']
        .into_iter()
        .filter_map(|delimiter| read_csv(&bytes, delimiter, query_names))
        .max_by_key(|(width, _)| *width)
    {
        return Ok(Table::Entries(entries.1));
    } else if is_named(&["csv"]) {
        return Err(bad(format!(
            "no header names the column of the queries: call it {}",
            query_names.iter().take(4).join(" or ")
        )));
    }
    let whole = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
    let lines = whole.split(|&byte| byte == b'\n').filter(|_| !bytes.is_empty());
    Ok(Table::Lines(lines.map(|line| json_lines::text(line).map(str::to_owned)).collect()))
}

/// The number of columns and the entries, if the file has a header with that delimiter.
#[expect(clippy::type_complexity, reason = "it is the content of `Table::Entries`")]
fn read_csv(
    bytes: &[u8],
    delimiter: u8,
    query_names: &[&str],
) -> Option<(usize, Vec<(String, Parsed<Fields>)>)> {
    let mut rows = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes)
        .into_byte_records();
    let names_of = |row: csv::ByteRecord| {
        row.iter().map(|cell| normalized(&String::from_utf8_lossy(cell))).collect_vec()
    };
    // In `SELECT a, query, b FROM t` a cell is a column's name by chance, and a line of ```sql is a fence.
    let is_query = |row: &csv::ByteRecord| {
        row.iter().any(|cell| {
            cell.starts_with(b"`") || cell.to_ascii_lowercase().windows(7).any(|word| word == b"select ")
        })
    };
    let is_header = |names: &Vec<String>| names.iter().any(|name| query_names.contains(&name.as_str()));
    let header = rows
        .by_ref()
        .take(HEADER_ROWS)
        .flatten()
        .take_while(|row| !is_query(row))
        .map(names_of)
        .find(is_header)?;
    let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty();
    let entry = |row: csv::ByteRecord| {
        let cells =
            header.iter().zip(&row).map(|(name, cell)| Ok((name.clone(), json_lines::text(cell)?.into())));
        let fields = match row.iter().skip(header.len()).all(is_blank) {
            true => cells.collect::<Parsed<_>>().map(Fields),
            false => Err("it has more cells than the header; a query with a comma needs quotes".to_owned()),
        };
        (format!("line {}", row.position().map_or(0, csv::Position::line)), fields)
    };
    let rows = rows.flatten().filter(|row| header.len() == 1 || !row.iter().all(is_blank));
    Some((header.len(), rows.map(entry).collect()))
}
