//! Refuses a JSON Schema that is small as text, and vast once it is read.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::references::target_of;

/// Far past the 128 levels that the parser takes, since brackets in quotes are counted too.
const DEEPEST: usize = 1000;
/// With its references written out, a schema may have this many parts, and this many more for each of its own.
const PARTS: usize = 10_000;
const PARTS_FOR_EACH: usize = 100;

/// The YAML parser takes quadratic time to find that out.
pub fn is_too_deep(text: &str) -> bool {
    let mut depth = 0_usize;
    text.bytes().any(|byte| {
        depth =
            (depth + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
        depth > DEEPEST
    })
}

pub fn check_references(document: &Json) -> Result<(), String> {
    let mut sizes = HashMap::new();
    match size(document, document, 0, &mut sizes) {
        Some(size) if size <= PARTS + PARTS_FOR_EACH * sizes.len() => Ok(()),
        _ => Err(format!(
            "with each $ref written out, it passes the limit of {PARTS_FOR_EACH} times its size or {DEEPEST} levels"
        )),
    }
}

/// A part that leads back to itself counts once.
fn size(
    part: &Json,
    document: &Json,
    depth: usize,
    sizes: &mut HashMap<*const Json, usize>,
) -> Option<usize> {
    if let Some(&known) = sizes.get(&std::ptr::from_ref(part)) {
        return Some(known);
    } else if depth > DEEPEST {
        return None;
    }
    sizes.insert(part, 1);
    let target = target_of(part, document);
    let members = part.as_object().into_iter().flat_map(|members| members.values());
    // A list of values is checked as one part, however long.
    let items = part.as_array().into_iter().flatten().filter(|item| item.is_object());
    let mut total = 1_usize;
    for inner in members.chain(items).chain(target) {
        total = total.saturating_add(size(inner, document, depth + 1, sizes)?);
    }
    sizes.insert(part, total);
    Some(total)
}
