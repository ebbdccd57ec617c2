//! How GoogleSQL writes names and literals.

use std::borrow::Cow;

use crate::data::value::{Value, is_unprintable};
use crate::sql::tokens::{Words, is_simple_name};

pub static RESERVED: Words = Words::new(
    "ALL AND ANY ARRAY AS ASC ASSERT_ROWS_MODIFIED AT BETWEEN BY CASE CAST COLLATE CONTAINS CREATE CROSS CUBE \
    CURRENT DEFAULT DEFINE DESC DISTINCT ELSE END ENUM ESCAPE EXCEPT EXCLUDE EXISTS EXTRACT FALSE FETCH \
    FOLLOWING FOR FROM FULL GRAPH_TABLE GROUP GROUPING GROUPS HASH HAVING IF IGNORE IN INNER INTERSECT INTERVAL \
    INTO IS JOIN LATERAL LEFT LIKE LIMIT LOOKUP MATCH_RECOGNIZE MERGE NATURAL NEW NO NOT NULL NULLS OF ON OR \
    ORDER OUTER OVER PARTITION PRECEDING PROTO QUALIFY RANGE RECURSIVE RESPECT RIGHT ROLLUP ROWS SELECT SET SOME \
    STRUCT TABLESAMPLE THEN TO TREAT TRUE UNBOUNDED UNION UNNEST USING WHEN WHERE WINDOW WITH WITHIN",
);

/// Not reserved, but read as something else where a bare name could stand.
static MISLEADING: Words =
    Words::new("CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_DATETIME SAFE_CAST");

pub fn quote_if_needed(name: &str) -> Cow<'_, str> {
    let is_bare = is_simple_name(name) && !RESERVED.has(name) && !MISLEADING.has(name);
    if is_bare { name.into() } else { quoted(name, '`').into() }
}

pub(super) fn function_name(name: &str) -> String {
    if name == "if" { "IF".to_owned() } else { quote_if_needed(&name.to_ascii_uppercase()).into_owned() }
}

pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::Text(bytes) => quoted(&String::from_utf8_lossy(bytes), '\''),
        Value::Blob(bytes) => {
            format!("b'{}'", bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
        }
        other => other.to_string(),
    }
}

/// Always on one line.
fn quoted(text: &str, mark: char) -> String {
    let mut quoted = String::from(mark);
    for character in text.chars() {
        match character {
            '\n' => quoted += "\\n",
            '\r' => quoted += "\\r",
            '\t' => quoted += "\\t",
            _ if character == mark || character == '\\' => quoted.extend(['\\', character]),
            _ if is_unprintable(character) => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted.push(mark);
    quoted
}
