//! Expressions that stand for our functions in copies of a query, to break its ties and to watch its predicates.
//!
//! They keep their state in variables, which a user's query may not name. Stored functions would be slower, and a
//! server with a binary log lets no plain login make them.

use itertools::Itertools;

use crate::engine::scripts::Script;
use crate::sql::dialect::Dialect;
use crate::sql::query::instruments::{BLUR, SEEN, TIEBREAK};
use crate::sql::tokens::{self, Token};

/// A statement fixes the type of each variable when it is prepared.
pub const AT_REST: &str = "@isitright_calls = 0, @isitright_seed = 0, @isitright_ranks = '', @isitright_seen = x'', @isitright_states = 0";
pub const CALLS: &str = "SELECT @isitright_calls";
pub const REPORTS: &str = "SELECT @isitright_seen";

const RANK_DIGITS: usize = 6;
/// Each report copies those before it, so only the latest are kept.
const REPORT_BYTES: usize = 16_000;
/// Enough for any number.
const SIDE_BYTES: usize = 24;

pub fn scripting(script: &Script) -> String {
    let ranks: String = script.ranks.iter().map(|rank| format!("{rank:0RANK_DIGITS$}")).collect();
    format!("SET @isitright_calls = 0, @isitright_seed = {}, @isitright_ranks = '{ranks}'", script.seed)
}

/// The text with each call of an instrument written out, and with the clock that can be frozen for the one that cannot.
pub fn runnable(sql: &str) -> String {
    written_out(sql, &Dialect::Mysql.tokenize(sql), 0..sql.len())
}

fn written_out(sql: &str, tokens: &[Token<'_>], whole: std::ops::Range<usize>) -> String {
    let (mut text, mut copied) = (String::new(), whole.start);
    for (at, token) in tokens.iter().enumerate() {
        if token.start < copied
            || !token.is_any(&[BLUR, SEEN, TIEBREAK, "sysdate"])
            || !tokens.get(at + 1).is_some_and(|next| next.is("("))
        {
            continue;
        }
        let inside = tokens::enclosed(tokens, at + 1);
        let argument = |own: &[Token<'_>]| Some(written_out(sql, own, own.first()?.start..own.last()?.end()));
        let arguments = tokens::split_at_commas(inside).into_iter().filter_map(argument).collect_vec();
        text += &sql[copied..token.start];
        text += &match &arguments[..] {
            [mark, truth, sides @ ..] if token.is(SEEN) => watching(mark, truth, sides),
            [key] if token.is(BLUR) => blurred(key),
            _ if token.is(TIEBREAK) => next_rank(),
            _ => format!("now({})", arguments.join(", ")),
        };
        copied = tokens.get(at + inside.len() + 2).map_or(whole.end, Token::end);
    }
    text + &sql[copied..whole.end]
}

/// Only a real has noise to round away. MySQL has no `typeof`, but tells the type of a value in a document.
fn blurred(key: &str) -> String {
    let is_real = format!("json_type(json_extract(json_array({key}), '$[0]')) = 'DOUBLE'");
    // Beside a FLOAT, an integer would become one too.
    format!("IF({is_real}, CAST(CAST({key} AS FLOAT) AS DOUBLE), {key})")
}

fn next_rank() -> String {
    let scripted = format!(
        "CAST(substr(@isitright_ranks, (@isitright_calls - 1) * {RANK_DIGITS} + 1, {RANK_DIGITS}) AS UNSIGNED)"
    );
    let drawn = "crc32(md5(concat(@isitright_seed, ' ', @isitright_calls)))";
    format!(
        "if((@isitright_calls := @isitright_calls + 1) * {RANK_DIGITS} > length(@isitright_ranks), {drawn}, {scripted})"
    )
}

/// The truth comes first, as 0, 1, or 2 for NULL. So it is read back from the report, and is computed only once.
fn watching(mark: &str, truth: &str, sides: &[String]) -> String {
    let sides: String = sides
        .iter()
        .map(|side| format!(", ' ', coalesce(hex(left(CAST({side} AS BINARY), {SIDE_BYTES})), '-')"))
        .collect();
    let report = format!("concat(x'', coalesce(({truth}) <> 0, 2), ' {mark}'{sides}, ';', @isitright_seen)");
    format!(
        "(CASE left(@isitright_seen := left({report}, {REPORT_BYTES}), 1) WHEN '1' THEN TRUE WHEN '0' THEN FALSE END)"
    )
}

/// Each report in the words that all servers share.
pub fn reports(written: &[u8]) -> Vec<String> {
    let reworded = |report: &str| {
        let mut words = report.strip_suffix(';')?.split(' ');
        let (truth, mark) = (*["f", "t", "-"].get(words.next()?.parse::<usize>().ok()?)?, words.next()?);
        let sides = words
            .map_while(|own| hex::decode(own).ok())
            .map(|own| String::from_utf8_lossy(&own).replace(' ', "_"))
            .collect_vec();
        Some(match &sides[..] {
            [left, right] => {
                format!("{mark} {truth} {} {left} {right}", if left == right { "t" } else { "f" })
            }
            _ => format!("{mark} {truth} f - -"),
        })
    };
    String::from_utf8_lossy(written).split_inclusive(';').filter_map(reworded).collect()
}
