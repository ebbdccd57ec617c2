//! Text that matches a regular expression.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::value::Value;

const SAMPLES: usize = 24;

/// Some strings that match a pattern, the same ones on every run.
pub fn matches_of(pattern: &str, least_length: u32) -> Vec<Value> {
    // The generator has no anchors, and the short classes are taken as ASCII only.
    let body = pattern.strip_prefix('^').unwrap_or(pattern).replace("$|^", "|");
    let body = body.strip_suffix('$').filter(|rest| !rest.ends_with('\\')).unwrap_or(&body);
    let parse =
        |unicode| regex_syntax::ParserBuilder::new().unicode(unicode).utf8(unicode).build().parse(body).ok();
    let compile = |tree| rand_regex::Regex::with_hir(tree, 3 + 2 * least_length).ok();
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
