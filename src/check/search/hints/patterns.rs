//! Text that matches a pattern of any kind, and text that just misses it.

use itertools::Itertools;

use super::fragments::HOLE;
use crate::data::value::Value;
use crate::data::{line, regular};

/// About as many as a LIKE gets.
const REGULAR_MATCHES: usize = 6;

enum Piece {
    Exact(char),
    /// One character: the first and the last that a class allows.
    One([char; 2]),
    Run,
}

fn like_pieces(pattern: &str, escape: Option<char>) -> Vec<Piece> {
    let (mut characters, mut pieces) = (pattern.chars(), Vec::new());
    while let Some(character) = characters.next() {
        pieces.push(match character {
            _ if Some(character) == escape => Piece::Exact(characters.next().unwrap_or(character)),
            '%' => Piece::Run,
            '_' => Piece::One([HOLE, 'x']),
            _ => Piece::Exact(character),
        });
    }
    pieces
}

fn glob_pieces(pattern: &str) -> Vec<Piece> {
    let (mut characters, mut pieces) = (pattern.chars(), Vec::new());
    while let Some(character) = characters.next() {
        pieces.push(match character {
            '*' => Piece::Run,
            '?' => Piece::One([HOLE, 'x']),
            '[' => {
                let first = characters.next().unwrap_or('x');
                let last = characters.by_ref().take_while(|&member| member != ']').last().unwrap_or(first);
                Piece::One(if first == '^' { ['~', 'x'] } else { [first, last] })
            }
            _ => Piece::Exact(character),
        });
    }
    pieces
}

pub fn examples(operator: &str, pattern: &str, escape: Option<char>) -> Vec<String> {
    let pieces = match operator {
        "LIKE" | "ILIKE" => like_pieces(pattern, escape),
        "~" | "~*" => return regular_examples(pattern),
        "SIMILAR TO" => {
            return regular_examples(&pattern.replace('.', r"\.").replace('%', ".*").replace('_', "."));
        }
        "GLOB" => glob_pieces(pattern),
        _ => return full_text_examples(pattern),
    };
    let spell = |choice: usize, run: &dyn Fn(usize) -> &'static str| {
        let mut text = String::new();
        for (at, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Exact(character) => text.push(*character),
                Piece::One(choices) => text.push(choices[choice]),
                Piece::Run => text += run(at),
            }
        }
        text
    };
    let shortest = spell(0, &|_| "");
    let mut texts = vec![
        shortest.clone(),
        spell(1, &|_| "x"),
        spell(0, &|at| if at == 0 { "x" } else { "" }),
        spell(1, &|at| if at == 0 { "" } else { "x" }),
        spell(0, &|_| " 1 "),
        format!("{shortest}x"),
        format!("x{shortest}"),
        pattern.to_owned(),
    ];
    texts.extend(line::other_case(&shortest));
    texts
}

fn regular_examples(pattern: &str) -> Vec<String> {
    // What matches no character only narrows where a match may stand.
    let bare = [r"\m", r"\M", r"\y", r"\A", r"\Z", "(?i)"]
        .iter()
        .fold(pattern.to_owned(), |rest, mark| rest.replace(mark, ""));
    let matches = regular::matches_of(
        &bare.replace("(^", "(").replace("|^", "|").replace("$)", ")").replace("$|", "|"),
        0,
    );
    let mut texts: Vec<String> =
        matches.iter().filter_map(Value::as_str).map(str::to_owned).unique().collect();
    texts.sort_by_key(String::len);
    let Some(shortest) = texts.first().cloned() else { return texts };
    texts.truncate(REGULAR_MATCHES);
    texts.extend([
        format!("{shortest}x"),
        format!("x{shortest}"),
        shortest.chars().skip(1).collect(),
        shortest.repeat(2),
    ]);
    texts.extend(line::other_case(&shortest));
    texts
}

fn full_text_examples(pattern: &str) -> Vec<String> {
    let is_term = |word: &&str| !["", "AND", "OR", "NOT", "NEAR"].contains(word);
    let terms: Vec<&str> =
        pattern.split(|character: char| !character.is_alphanumeric()).filter(is_term).collect();
    let backwards: Vec<&str> = terms.iter().rev().copied().collect();
    let alone = terms.iter().flat_map(|term| [(*term).to_owned(), format!("{term}x"), format!("x {term}")]);
    [terms.join(" "), backwards.join(" "), terms.join(" x ")].into_iter().chain(alone).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_classes_are_read() {
        assert_eq!(examples("LIKE", "a!%%b", Some('!'))[..2], ["a%b", "a%xb"]);
        assert_eq!(examples("GLOB", "*#[0-9][a-c]", None)[..2], ["#0a", "x#9c"]);
        assert_eq!(examples("~", r"^\mab+$", None)[..2], ["ab", "abb"]);
        assert_eq!(examples("SIMILAR TO", "a.(b|b)", None)[0], "a.b");
    }
}
