//! Constructs that sqlglot, and so most outside translators, are known to break. They are read from tokens.

/// The words directly inside the parenthesis that opens `words`.
fn inside<'w>(words: &'w [&'w str]) -> impl Iterator<Item = &'w str> {
    let mut depth = 0;
    let with_depth = words.iter().map(move |&word| {
        depth += i32::from(word == "(") - i32::from(word == ")");
        (depth, word)
    });
    with_depth.take_while(|&(depth, _)| depth > 0).filter(|&(depth, _)| depth == 1).map(|(_, word)| word)
}

/// `words` are tokens with their quotes, so that none from a string or a name can pass for a keyword.
pub fn tags(words: &[&str]) -> Vec<&'static str> {
    let tag_at = |at: usize| {
        let rest = &words[at + 1..];
        let next = rest.first().map(|word| word.to_ascii_uppercase()).unwrap_or_default();
        let has_two_arguments = || inside(rest).filter(|&word| word == ",").count() == 1;
        Some(match (words[at].to_ascii_uppercase().as_str(), next.as_str()) {
            ("LEAST", "(") if has_two_arguments() => "LEAST_2ARG_BUG",
            ("GREATEST", "(") if has_two_arguments() => "GREATEST_2ARG_BUG",
            ("IGNORE", "NULLS") => "IGNORE_NULLS_DROPPED",
            ("SAFE_CAST", "(") => "SAFE_CAST_LOSSY",
            ("GROUP_CONCAT" | "STRING_AGG", "(")
                if inside(rest).any(|word| word.eq_ignore_ascii_case("ORDER")) =>
            {
                "GROUP_CONCAT_ORDER_DROPPED"
            }
            ("EXCEPT" | "INTERSECT", "ALL") => "SET_OP_ALL_UNSUPPORTED",
            ("TABLESAMPLE", "SYSTEM" | "BERNOULLI" | "RESERVOIR" | "(") => "TABLESAMPLE_UNSUPPORTED",
            _ => return None,
        })
    };
    (0..words.len()).filter_map(tag_at).collect()
}

#[cfg(test)]
mod tests {
    fn tags(pipe: &str) -> Vec<&'static str> {
        super::tags(&crate::pipe::words(pipe))
    }

    #[test]
    fn tags_come_from_tokens() {
        assert_eq!(tags("SELECT least(f(a, b), ','), GREATEST(a, b, c)"), ["LEAST_2ARG_BUG"]);
        assert_eq!(
            tags("STRING_AGG(f(a) ORDER BY b) EXCEPT /* */ all"),
            ["GROUP_CONCAT_ORDER_DROPPED", "SET_OP_ALL_UNSUPPORTED"]
        );
        assert!(
            tags("SELECT 'it\\'s LEAST(a, b)', `IGNORE NULLS`, STRING_AGG(a) |> ORDER BY a -- SAFE_CAST(")
                .is_empty()
        );
    }
}
