//! MySQL's settings that bear on what a query means.

use itertools::Itertools;

use crate::data::value::Value;
use crate::engine::server::settings::Settings;
use crate::sql::dialect::Dialect;
use crate::support::error::{Error, Result};

pub const SQL_MODE: &str = "sql_mode";
/// That of the connection, and of tables that name none.
pub const COLLATION: &str = "collation";
pub const TIME_ZONE: &str = "time_zone";

/// Each with the stock server's value.
pub const STOCK: [(&str, &str); 8] = [
    (
        SQL_MODE,
        "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION",
    ),
    (COLLATION, "utf8mb4_0900_ai_ci"),
    (TIME_ZONE, "+00:00"),
    ("div_precision_increment", "4"),
    ("group_concat_max_len", "1024"),
    ("default_week_format", "0"),
    ("lc_time_names", "en_US"),
    ("cte_max_recursion_depth", "1000"),
];

/// Under these a text is cut into other tokens than we would check.
const LEXICAL_MODES: [&str; 3] = ["ANSI", "ANSI_QUOTES", "NO_BACKSLASH_ESCAPES"];

pub fn of<'a>(given: impl IntoIterator<Item = (&'a String, &'a String)>) -> Result<Settings> {
    let settings = Settings::stock(&STOCK).with(given)?;
    match LEXICAL_MODES.iter().find(|mode| has_mode(&settings, mode)) {
        Some(mode) => Err(Error::input(
            SQL_MODE,
            format!("{mode} is not supported; give --setting sql_mode=… without it"),
        )),
        None => Ok(settings),
    }
}

pub fn has_mode(settings: &Settings, mode: &str) -> bool {
    settings.get(SQL_MODE).split(',').any(|own| own.trim().eq_ignore_ascii_case(mode))
}

pub fn text(text: &str) -> String {
    Dialect::Mysql.literal(&Value::text(text))
}

/// A 0 in a column that numbers itself is to stay 0.
pub fn assignment(name: &str, value: &str) -> String {
    match name {
        SQL_MODE => {
            let modes = value
                .split(',')
                .map(str::trim)
                .chain(["NO_AUTO_VALUE_ON_ZERO"])
                .filter(|own| !own.is_empty());
            format!("{name} = {}", text(&modes.unique().join(",")))
        }
        COLLATION => format!("collation_connection = {}", text(value)),
        _ if value.parse::<u64>().is_ok() => format!("{name} = {value}"),
        _ => format!("{name} = {}", text(value)),
    }
}
