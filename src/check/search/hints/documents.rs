//! JSON documents that hold a wanted value at a path.

use serde_json::{Value as Json, json};

use crate::data::value::Value;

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
    Some(steps)
}

/// Documents with `target` at `path`: as it is, and with its array's last element repeated or followed.
pub fn holding(path: &Value, target: &Value) -> Vec<Value> {
    let Some(steps) = steps(path) else { return Vec::new() };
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
                std::iter::repeat_n(json!(0), index.min(50)).chain([inner]).chain(after).collect()
            }
        };
        Value::text(steps.iter().rev().fold(leaf.clone(), wrap).to_string())
    };
    let mut documents =
        vec![document(|_| None), document(|last| Some(last.clone())), document(|_| Some(json!("z")))];
    documents.dedup();
    documents
}

/// An array of `length` different numbers.
pub fn array(length: usize) -> Value {
    Value::text((1..=length.min(2000)).collect::<Json>().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_becomes_a_document() {
        let documents = holding(&Value::text(r#"$.a[1]."b c""#), &Value::text("x"));
        assert_eq!(documents[0], Value::text(r#"{"a":[0,{"b c":"x"}]}"#));
    }
}
