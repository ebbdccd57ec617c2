//! What the names of columns suggest about them.

use itertools::Itertools;

/// The last word of a name that says that its column identifies something.
const IDENTIFYING: [&str; 12] =
    ["id", "key", "code", "no", "nr", "number", "uuid", "guid", "email", "slug", "sku", "isbn"];

/// A word of a name that says that its column holds moments.
const TIMING: [&str; 12] = [
    "at",
    "on",
    "ts",
    "time",
    "timestamp",
    "date",
    "datetime",
    "epoch",
    "created",
    "updated",
    "modified",
    "expires",
];

/// `customerID` and `customer_id` are both `customer id`.
fn words(name: &str) -> Vec<String> {
    let breaks = [' '].into_iter().chain(name.chars()).tuple_windows().flat_map(|(before, own)| {
        (before.is_lowercase() && own.is_uppercase()).then_some(' ').into_iter().chain([own])
    });
    let spaced = breaks.collect::<String>().to_lowercase();
    spaced
        .split(|own: char| !own.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

pub fn is_identifying(name: &str) -> bool {
    words(name).last().is_some_and(|last| IDENTIFYING.contains(&last.as_str()))
}

pub fn is_of_a_moment(name: &str) -> bool {
    words(name).iter().any(|word| TIMING.contains(&word.as_str()))
}

/// Whether a column is named after a table: `city_id` or `home_city` after `cities`.
pub fn is_named_after(column: &str, table: &str) -> bool {
    let (table, mut column) = (words(table).concat(), words(column));
    column.pop_if(|last| IDENTIFYING.contains(&last.as_str()));
    let plurals = |word: String| {
        [format!("{word}s"), format!("{word}es"), format!("{}ies", word.trim_end_matches('y')), word]
    };
    (0..column.len()).any(|start| plurals(column[start..].concat()).contains(&table))
}

/// Whether two columns have one name that says more than `id`.
pub fn is_shared(one: &str, other: &str) -> bool {
    words(one) == words(other) && !IDENTIFYING.contains(&words(one).concat().as_str())
}
