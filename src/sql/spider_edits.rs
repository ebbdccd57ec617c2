//! What Spider's evaluator does to a query before it runs.

use std::borrow::Cow;

use crate::data::compare::Compare;
use crate::sql::tokens;

impl Compare {
    /// The text that runs under this rule.
    pub(crate) fn edited(self, sql: &str, is_candidate: bool) -> Cow<'_, str> {
        match self {
            Self::Spider => without_distinct(&Self::edited_by_spider(sql, is_candidate)).into(),
            _ => sql.into(),
        }
    }

    /// What Spider's evaluator does even when it keeps DISTINCT. It edits inside strings and names too.
    pub(crate) fn edited_by_spider(sql: &str, is_candidate: bool) -> String {
        let text = if is_candidate { sql.replace("value", "1") } else { sql.to_owned() };
        let mut text = text.replace("> =", ">=").replace("< =", "<=").replace("! =", "!=");
        let words = tokens::tokenize(&text);
        let this_year = ["YEAR", "(", "CURDATE", "(", ")", ")"];
        let calls = words
            .windows(this_year.len())
            .filter(|call| call.iter().zip(this_year).all(|(token, word)| token.is(word)));
        let spans: Vec<_> = calls.map(|call| call[0].start..call[5].end()).collect();
        spans.into_iter().rev().for_each(|span| text.replace_range(span, "2020"));
        text
    }
}

/// The first statement, with every DISTINCT deleted.
pub fn without_distinct(sql: &str) -> String {
    let first = tokens::statements(sql).next().map_or("", |first| first.text);
    tokens::spliced(
        first,
        tokens::scan(first).filter(|token| token.is("DISTINCT")).map(|token| (token.range(), "")),
    )
}
