//! Text that matches a regular expression.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use regex_syntax::hir::{Hir, HirKind};

use super::value::Value;

const SAMPLES: usize = 24;
/// Nested repeats multiply. A pattern that may give a longer text gets none.
const LONGEST_MATCH: usize = 1 << 20;

/// The most bytes of a match, if an open repeat goes on `more` times.
fn longest(tree: &Hir, more: u32) -> usize {
    match tree.kind() {
        HirKind::Literal(text) => text.0.len(),
        HirKind::Repetition(own) => {
            longest(&own.sub, more).saturating_mul(own.max.unwrap_or(own.min.saturating_add(more)) as usize)
        }
        kind => kind.subs().iter().map(|own| longest(own, more)).fold(1, usize::saturating_add),
    }
}

/// Some strings that match a pattern, the same ones on every run.
pub fn matches_of(pattern: &str, least_length: u32) -> Vec<Value> {
    // The generator has no anchors, and the short classes are taken as ASCII only.
    let body = pattern.strip_prefix('^').unwrap_or(pattern).replace("$|^", "|");
    let body = body.strip_suffix('$').filter(|rest| !rest.ends_with('\\')).unwrap_or(&body);
    let parse =
        |unicode| regex_syntax::ParserBuilder::new().unicode(unicode).utf8(unicode).build().parse(body).ok();
    let more = least_length.saturating_mul(2).saturating_add(3);
    let compile = |tree: Hir| {
        (longest(&tree, more) <= LONGEST_MATCH).then(|| rand_regex::Regex::with_hir(tree, more).ok())?
    };
    let Some(generator) = parse(false).or_else(|| parse(true)).and_then(compile) else { return Vec::new() };
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut sample = || {
        let bytes: Vec<u8> = random.sample(&generator);
        // A negated class or a dot allows any byte; letters are as good and can be read.
        let readable = |&byte: &u8| {
            char::from(if byte.is_ascii_graphic() || byte == b' ' { byte } else { b'a' + byte % 26 })
        };
        let text = String::from_utf8(bytes.clone()).ok().filter(|text| !text.contains(char::is_control));
        Value::text(text.unwrap_or_else(|| bytes.iter().map(readable).collect()))
    };
    (0..SAMPLES).map(|_| sample()).collect()
}

#[cfg(test)]
mod tests {
    use super::matches_of;

    #[test]
    fn repeats_are_written_out_only_so_far() {
        assert_eq!(matches_of("(a{2}){3}", 0)[0].as_str(), Some("aaaaaa"));
        assert_eq!(matches_of("(((a{255}){255}){255}){255}", 0), []);
    }
}
