//! JSON documents that hold a wanted value at a path.

use serde_json::{Value as Json, json};

use crate::data::value::Value;

/// No document is made for a longer path. Each step copies all that lies inside it.
const MOST_STEPS: usize = 100;
/// Nor for a path with more elements, since each may be repeated, which doubles the document.
const MOST_ELEMENTS: usize = 8;
/// Nor around a longer text, since one document can be the target of the next.
const LONGEST_LEAF: usize = 20_000;
/// An array is filled up to the element that a path names, but no further than a person would read.
const LAST_INDEX: usize = 50;
/// As long as the largest table that the search builds.
const LONGEST_ARRAY: usize = 2000;

enum Step<'a> {
    Member(&'a str),
    Element(usize),
}

/// Reads `$.a[2]."b c"`, or the bare label or index that `->` also takes.
fn steps(path: &Value) -> Option<Vec<Step<'_>>> {
    let Some(text) = path.as_str() else { return Some(vec![Step::Element(path.as_f64()? as usize)]) };
    let Some(mut rest) = text.strip_prefix('$') else { return Some(vec![Step::Member(text)]) };
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (step, after) = if let Some(inner) = rest.strip_prefix('[') {
            inner.split_once(']').map(|(index, after)| (Step::Element(index.parse().unwrap_or(0)), after))?
        } else if let Some(inner) = rest.strip_prefix(".\"") {
            inner.split_once('"').map(|(name, after)| (Step::Member(name), after))?
        } else {
            let inner = rest.strip_prefix('.')?;
            let (name, after) = inner.split_at(inner.find(['.', '[']).unwrap_or(inner.len()));
            (Step::Member(name), after)
        };
        steps.push(step);
        rest = after;
    }
    let elements = steps.iter().filter(|step| matches!(step, Step::Element(_))).count();
    (steps.len() <= MOST_STEPS && elements <= MOST_ELEMENTS).then_some(steps)
}

/// Documents with `target` at `path`: as it is, and with its array's last element repeated or followed.
pub fn holding(path: &Value, target: &Value) -> Vec<Value> {
    let is_short = target.as_str().is_none_or(|text| text.len() <= LONGEST_LEAF);
    let Some(steps) = steps(path).filter(|_| is_short) else { return Vec::new() };
    let leaf = match target {
        Value::Integer(number) => json!(number),
        Value::Real(number) => json!(number),
        _ => target.as_str().map_or(Json::Null, |text| {
            let nested = serde_json::from_str(text).ok().filter(|_| text.starts_with(['[', '{', '"']));
            nested.unwrap_or_else(|| json!(text))
        }),
    };
    let document = |more: fn(&Json) -> Option<Json>| {
        let wrap = |inner: Json, step: &Step<'_>| match *step {
            Step::Member(name) => json!({ name: inner }),
            Step::Element(index) => {
                let after = more(&inner);
                std::iter::repeat_n(json!(0), index.min(LAST_INDEX)).chain([inner]).chain(after).collect()
            }
        };
        Value::text(steps.iter().rev().fold(leaf.clone(), wrap).to_string())
    };
    let mut documents =
        vec![document(|_| None), document(|last| Some(last.clone())), document(|_| Some(json!("z")))];
    documents.dedup();
    documents
}

/// One document with the members of both, if they are documents. Where they clash, the second has its way.
pub fn merged(first: &str, second: &str) -> Option<String> {
    fn merge(own: &mut Json, other: Json) {
        match (own, other) {
            (Json::Object(own), Json::Object(other)) => other
                .into_iter()
                .for_each(|(name, value)| merge(own.entry(name).or_insert(Json::Null), value)),
            // Only the last element of the other is wanted. Those before it fill the array up.
            (Json::Array(own), Json::Array(mut other)) if !other.is_empty() => {
                let (last, place) = (other.pop().unwrap_or_default(), other.len());
                own.resize(own.len().max(place + 1), json!(0));
                merge(&mut own[place], last);
            }
            (own, other) => *own = other,
        }
    }
    let parse = |text: &str| text.starts_with(['{', '[']).then(|| serde_json::from_str::<Json>(text).ok())?;
    let mut document = parse(first)?;
    merge(&mut document, parse(second)?);
    Some(document.to_string())
}

/// An array of `length` different numbers.
pub fn array(length: usize) -> Value {
    Value::text((1..=length.min(LONGEST_ARRAY)).collect::<Json>().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_documents_become_one() {
        let both = merged(r#"{"a":{"b":1},"c":[7]}"#, r#"{"a":{"d":2},"c":[0,8]}"#);
        assert_eq!(both.unwrap(), r#"{"a":{"b":1,"d":2},"c":[7,8]}"#);
    }

    #[test]
    fn a_path_becomes_a_document() {
        let documents = holding(&Value::text(r#"$.a[1]."b c""#), &Value::text("x"));
        assert_eq!(documents[0], Value::text(r#"{"a":[0,{"b c":"x"}]}"#));
    }
}
