//! Follows a JSON Schema's `$ref` within its own document.

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

/// The part that `schema` refers to, by a pointer, an `$anchor` or an `$id`.
pub fn target_of<'a>(schema: &Json, document: &'a Json) -> Option<&'a Json> {
    let reference = schema["$ref"].as_str()?;
    let (id, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    let root = if id.is_empty() { document } else { part_with(document, "$id", id)? };
    let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
    root.pointer(&fragment).or_else(|| part_with(root, "$anchor", &fragment))
}

fn part_with<'a>(part: &'a Json, keyword: &str, name: &str) -> Option<&'a Json> {
    match part {
        _ if part[keyword] == name => Some(part),
        Json::Object(members) => members.values().find_map(|inner| part_with(inner, keyword, name)),
        Json::Array(items) => items.iter().find_map(|inner| part_with(inner, keyword, name)),
        _ => None,
    }
}
