//! REGEXP as the stock shell has it, so that a finding replays there. A pattern that it would read otherwise is an error.

use regex::Regex;
use rusqlite::Connection;

use super::binding::{argument, owned};
use super::math::PURE;

/// The shell's classes know only ASCII.
const CLASSES: [(char, &str); 7] = [
    ('d', "[0-9]"),
    ('D', "[^0-9]"),
    ('w', "[0-9A-Za-z_]"),
    ('W', "[^0-9A-Za-z_]"),
    ('s', "[ \\t-\\r]"),
    ('S', "[^ \\t-\\r]"),
    ('b', "(?-u:\\b)"),
];
const ESCAPED: &str = "afnrtvxu\\()*.+?[$^{|}]";

fn compiled(pattern: &str) -> Result<Regex, String> {
    let (mut own, mut letters, mut is_in_class) = (String::from("(?s)"), pattern.chars().peekable(), false);
    let mut depth = 0;
    let refused = |what: &str| Err(format!("the REGEXP of SQLite's shell has no {what}"));
    while let Some(letter) = letters.next() {
        match (letter, letters.peek().copied()) {
            ('\\', Some(next)) => {
                match CLASSES.iter().find(|(name, _)| *name == next && !is_in_class) {
                    Some((_, class)) => own += class,
                    None if ESCAPED.contains(next) => own.extend(['\\', next]),
                    None => return refused(&format!("\\{next} there")),
                }
                letters.next();
            }
            ('[', Some(':')) => return refused("named classes"),
            ('(', Some('?')) if !is_in_class => return refused("(?"),
            ('*', Some('?')) if !is_in_class => return refused("lazy *?"),
            ('-', Some(']')) if is_in_class => return refused("class that ends in -"),
            // There the anchor holds for every alternative.
            ('|', _) if !is_in_class && depth == 0 && pattern.starts_with('^') => {
                return refused("^ for one alternative alone; put them in parentheses");
            }
            // These would join or nest classes here.
            ('[' | '&' | '~', _) if is_in_class => own.extend(['\\', letter]),
            _ => {
                depth += if is_in_class { 0 } else { i32::from(letter == '(') - i32::from(letter == ')') };
                is_in_class = letter == '['
                    || (is_in_class
                        && (letter != ']'
                            || own.ends_with("[^")
                            || (own.ends_with('[') && !own.ends_with("\\["))));
                own.push(letter);
            }
        }
    }
    Regex::new(&own).map_err(|_| format!("{pattern} is no regular expression"))
}

pub fn register(connection: &Connection) -> rusqlite::Result<()> {
    connection.create_scalar_function("regexp", 2, PURE, |context| {
        let [pattern, text] = [0, 1].map(|at| owned(argument(context, at)));
        let Some((pattern, text)) = pattern.to_text().zip(text.to_text()) else { return Ok(None) };
        let regex = context.get_or_create_aux(0, |_| compiled(&pattern))?;
        Ok(Some(regex.is_match(text.split('\0').next().unwrap_or_default())))
    })
}
