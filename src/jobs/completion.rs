//! The one rule by which SQL is taken out of what a model wrote.

use std::ops::Range;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::check::setup::abstention;
use crate::sql::{query, tokens};

const THOUGHTS: [&str; 3] = ["think", "thinking", "reasoning"];
/// What the environment answered to a probe.
const OBSERVATIONS: [&str; 3] = ["observation", "tool_response", "tool_result"];
const FINALS: [&str; 5] = ["solution", "answer_sql", "final_answer", "final_sql", "answer"];
const CALL: &str = "tool_call";
/// A tool with one of these in its name takes the answer. Any other runs a probe.
const FINAL_TOOLS: [&str; 5] = ["submit", "final", "answer", "solution", "finish"];
/// The keys of a JSON object that may hold the query, or an object with it. The most final come first.
const KEYS: [&str; 12] = [
    "final_sql",
    "final_sql_query",
    "final_answer",
    "answer_sql",
    "solution",
    "sql",
    "sql_query",
    "answer",
    "query",
    "arguments",
    "parameters",
    "function",
];
/// Each opening brace that is tried may be read to the end of the text, so only the first and these last are.
const MOST_OBJECTS: usize = 64;
/// A tool's arguments are JSON in a string of JSON. Each further level is read in several ways, which multiplies the work.
const DEEPEST_STRING: usize = 3;
pub const FENCE: &str = "```";

/// The last final answer outside the model's thoughts. Without one, the last draft that nothing came after.
pub fn sql_in(completion: &str) -> Option<String> {
    // Tags in the strings of a bare query are data.
    if starts_as_an_answer(completion) && completion.contains('<') && query::parse(completion).is_some() {
        return Some(completion.trim().to_owned());
    }
    let Said { parts, has_probed } = Said::of(completion);
    let found = match parts.iter().rev().find_map(|part| last_final(part)) {
        Some(answer) => marked(answer, 0).or_else(|| Some(answer.to_owned())),
        None if has_probed => draft(&["sql", CALL].into_iter().fold(parts.last()?.to_string(), without), 0),
        None => draft(parts.last()?, 0),
    };
    found.map(|sql| sql.trim().to_owned()).filter(|sql| !sql.is_empty())
}

/// Whether the word after a fence names a kind of SQL.
pub fn is_language(word: &str) -> bool {
    let word = word.to_lowercase();
    word == "postgres" || (word.contains("sql") && word.chars().all(char::is_alphanumeric))
}

/// Whether a text has a thought or a final answer in tags.
pub fn is_tagged(text: &str) -> bool {
    !tags(text, &[&THOUGHTS[..], &FINALS].concat()).is_empty()
}

/// What is left of a completion without its thoughts and what it was told.
struct Said<'a> {
    parts: Vec<&'a str>,
    has_probed: bool,
}

impl<'a> Said<'a> {
    fn of(completion: &'a str) -> Self {
        let (mut parts, mut has_probed) = (Vec::new(), false);
        let mut from = Some(0);
        let mut open: Option<&str> = None;
        for tag in tags(completion, &[THOUGHTS, OBSERVATIONS].concat()) {
            match (open, tag.closes) {
                (None, false) => {
                    parts.extend(from.take().map(|from| &completion[from..tag.place.start]));
                    open = Some(tag.name);
                    has_probed |= OBSERVATIONS.contains(&tag.name);
                }
                // The prompt opened it, so the turn so far was thought.
                (None, true) => from = Some(tag.place.end),
                (Some(name), true) if name == tag.name => (open, from) = (None, Some(tag.place.end)),
                _ => {}
            }
        }
        parts.push(from.map_or("", |from| &completion[from..]));
        Self { parts, has_probed }
    }
}

struct Tag {
    name: &'static str,
    closes: bool,
    place: Range<usize>,
}

fn tags(text: &str, names: &[&'static str]) -> Vec<Tag> {
    let tag = |(start, _): (usize, &str)| {
        let closes = text[start + 1..].starts_with('/');
        let from = start + 1 + usize::from(closes);
        let is_there = |name: &&&str| {
            text.get(from..from + name.len()).is_some_and(|own| own.eq_ignore_ascii_case(name))
                && text[from + name.len()..].starts_with('>')
        };
        names.iter().find(is_there).map(|&name| Tag { name, closes, place: start..from + name.len() + 1 })
    };
    text.match_indices('<').filter_map(tag).collect()
}

struct Element<'a> {
    inside: &'a str,
    /// With its tags.
    place: Range<usize>,
    is_closed: bool,
}

/// Those that hold no other of these names. Generation often stops just before the last closing tag.
fn elements<'a>(text: &'a str, names: &[&'static str]) -> Vec<Element<'a>> {
    let tags = tags(text, names);
    let element = |(at, open): (usize, &Tag)| {
        let end = match tags.get(at + 1) {
            _ if open.closes => return None,
            Some(next) if next.closes => next.place.clone(),
            Some(_) => return None,
            None => text.len()..text.len(),
        };
        let inside = &text[open.place.end..end.start];
        Some(Element { inside, is_closed: !end.is_empty(), place: open.place.start..end.end })
    };
    tags.iter().enumerate().filter_map(element).collect()
}

fn without(text: String, name: &'static str) -> String {
    tokens::spliced(&text, elements(&text, &[name]).into_iter().map(|own| (own.place, "")))
}

fn last_final(text: &str) -> Option<&str> {
    let is_final_call = |call: &Element<'_>| {
        let call: Json = serde_json::from_str(call.inside).unwrap_or_default();
        let name = call["name"].as_str().or(call["function"]["name"].as_str()).unwrap_or_default();
        FINAL_TOOLS.iter().any(|word| name.to_lowercase().contains(word))
    };
    let finals =
        elements(text, &FINALS).into_iter().chain(elements(text, &[CALL]).into_iter().filter(is_final_call));
    // A tag that is only mentioned after the answer does not replace it.
    let is_meant = |own: &Element<'_>| own.is_closed || draft(own.inside, 0).is_some();
    finals.max_by_key(|own| (is_meant(own), own.place.start)).map(|own| own.inside)
}

fn draft(text: &str, depth: usize) -> Option<String> {
    marked(text, depth).or_else(|| starts_as_an_answer(text).then(|| text.to_owned()))
}

/// The last query that a text sets apart as JSON, as a fenced block or as an element. `depth` is the number of
/// JSON strings that the text stands in.
fn marked(text: &str, depth: usize) -> Option<String> {
    let last = |name| elements(text, &[name]).into_iter().rfind(|own| own.is_closed);
    let element = last("sql")
        .map(|own| (own.place.end, marked(own.inside, depth).unwrap_or_else(|| own.inside.to_owned())));
    let call = last(CALL).and_then(|own| Some((own.place.end, in_json(own.inside, depth)?)));
    let object = match depth {
        // In a query, an object is data.
        _ if starts_as_an_answer(text) => None,
        0 => last_object(text),
        _ => in_json(text, depth).map(|sql| (text.len(), sql)),
    };
    [object, last_block(text, depth), element, call]
        .into_iter()
        .flatten()
        .max_by_key(|(end, _)| *end)
        .map(|(_, sql)| sql)
}

/// The query of the JSON object that ends last, and where that ends.
fn last_object(text: &str) -> Option<(usize, String)> {
    let object = |(start, _): (usize, &str)| {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Json>();
        let sql = in_value(&values.next()?.ok()?, 0)?;
        Some((start + values.byte_offset(), sql))
    };
    let starts = text.match_indices('{').take(1).chain(text.rmatch_indices('{').take(MOST_OBJECTS));
    starts.filter_map(object).max_by_key(|(end, _)| *end)
}

fn in_json(text: &str, depth: usize) -> Option<String> {
    in_value(&serde_json::from_str(text).ok().filter(Json::is_object)?, depth)
}

fn in_value(value: &Json, depth: usize) -> Option<String> {
    let Json::Object(fields) = value else {
        return draft(value.as_str().filter(|_| depth < DEEPEST_STRING)?, depth + 1);
    };
    let named = |key: &str| fields.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
    KEYS.into_iter().filter_map(named).find_map(|(_, value)| in_value(value, depth))
}

fn starts_as_an_answer(text: &str) -> bool {
    let first = tokens::scan(text).find(|token| !token.is("("));
    first.is_some_and(|first| first.is_any(&["SELECT", "WITH", "VALUES"])) || abstention(text).is_some()
}

/// A block counts if it is marked as SQL, has JSON with a query, or is not marked and starts as a query does.
/// It comes with where it ends. One that was cut off is an empty answer, so that no draft before it counts.
fn last_block(text: &str, depth: usize) -> Option<(usize, String)> {
    let fences = text.match_indices(FENCE).map(|(at, _)| at).collect_vec();
    fences.chunks(2).rev().find_map(|pair| {
        let end = pair.get(1).copied().unwrap_or(text.len());
        let block = &text[pair[0] + FENCE.len()..end];
        let (mark, rest) = block.split_once(char::is_whitespace).unwrap_or((block, ""));
        let sql = match () {
            _ if is_language(mark) => rest.to_owned(),
            _ if mark.eq_ignore_ascii_case("json") => in_json(rest, depth)?,
            _ => in_json(block, depth).or_else(|| starts_as_an_answer(block).then(|| block.to_owned()))?,
        };
        Some((end, if pair.len() == 2 { sql } else { String::new() }))
    })
}

#[cfg(test)]
mod tests {
    use super::sql_in;

    #[test]
    fn the_last_answer_counts() {
        for text in [
            " SELECT 1\n",
            "```sql\nSELECT 2\n``` or rather <sql>SELECT 1</sql>",
            "```sql\nSELECT 2\n``` Here it is: {\"sql\": \"SELECT 1\"}",
            "First ```sql\nSELECT 2\n``` but then\n```SQL\nSELECT 1\n```\nwhich gives ```\n1\n```",
            "<think>```sql\nSELECT 2\n```</think>```SELECT 1```",
            "<answer>SELECT 2</answer> perhaps</think>SELECT 1",
            "So: <answer>\n```sqlite SELECT 1```</answer>",
            "<sql>SELECT 2</sql> no, <sql>SELECT 1</sql>",
            "<Solution>SELECT 1</Solution> and not ```sql\nSELECT 2\n```, in <solution> tags",
            "<sql>SELECT 2</sql><observation><solution>SELECT 3</solution></observation><solution>SELECT 1",
            "<sql>SELECT 2</sql><observation>2</observation>So: ```sql\nSELECT 1\n```",
            "<answer><solution>SELECT 1</solution></answer><think>or SELECT 2",
            r#"{"query": "How many?", "answer": "one", "SQL": "SELECT 1"}"#,
            "Here:\n```json\n{\"sql\": \"SELECT 1\"}\n```",
            r#"<tool_call>{"name": "run", "arguments": "{\"query\": \"SELECT 1\"}"}</tool_call>"#,
            r#"<tool_call>{"name": "submit", "arguments": {"sql": "SELECT 1"}}</tool_call><tool_response>ok</tool_response>"#,
        ] {
            assert_eq!(sql_in(text).as_deref(), Some("SELECT 1"), "{text}");
        }
    }

    #[test]
    fn a_probe_or_a_thought_is_no_answer() {
        for text in [
            "",
            "I would use SELECT 1",
            "<think>```sql\nSELECT 1\n```",
            "<think><solution>SELECT 1</solution>",
            "```sql\nSELECT 1",
            "```sql\n```",
            "```sql\nSELECT 1\n``` but better is ```sql\nSELECT",
            "```sql\nSELECT 1\n```<solution></solution>",
            "<sql>SELECT 1</sql><observation>1</observation>",
            "<sql>SELECT 2</sql><observation>2</observation><sql>```sql\nSELECT 1\n```</sql>",
            r#"<tool_call>{"name": "run", "arguments": {"sql": "SELECT 1"}}</tool_call><tool_response>1</tool_response>"#,
        ] {
            assert_eq!(sql_in(text), None, "{text}");
        }
    }

    #[test]
    fn strings_within_strings_are_followed_only_so_far() {
        let wrapped = |levels: usize| {
            (0..levels).fold("SELECT 1".to_owned(), |inside, _| {
                let escaped = inside.replace('\\', "\\u005c").replace('"', "\\u0022").replace('<', "\\u003c");
                format!("<sql>{{\"sql\": \"{escaped}\"}}</sql>")
            })
        };
        assert_eq!(sql_in(&wrapped(3)).as_deref(), Some("SELECT 1"));
        assert!(!sql_in(&wrapped(60)).is_some_and(|sql| sql.starts_with("SELECT")));
    }

    #[test]
    fn a_tag_in_a_string_is_data() {
        let sql = "SELECT a FROM t WHERE b LIKE '%<think>%'";
        assert_eq!(sql_in(sql).as_deref(), Some(sql));
    }
}
