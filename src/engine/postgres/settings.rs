//! PostgreSQL's settings that bear on what a query means.

use crate::engine::server::settings::Settings;

pub const SEARCH_PATH: &str = "search_path";
/// The schemas of the search path that exist, as that setting would list them.
pub const SEARCHED_SCHEMAS: &str =
    "SELECT string_agg(quote_ident(name), ', ') FROM unnest(current_schemas(false)) AS name";
/// These two belong to a database, and are fixed when it is made.
pub const LOCALE: &str = "locale";
pub const ICU_LOCALE: &str = "icu_locale";

/// Each with the stock server's value.
pub const STOCK: [(&str, &str); 12] = [
    ("TimeZone", "UTC"),
    (LOCALE, "C.UTF-8"),
    (ICU_LOCALE, ""),
    (SEARCH_PATH, "public"),
    ("DateStyle", "ISO, MDY"),
    ("IntervalStyle", "postgres"),
    ("default_text_search_config", "pg_catalog.english"),
    ("extra_float_digits", "1"),
    ("transform_null_equals", "off"),
    ("lc_monetary", "C"),
    ("lc_numeric", "C"),
    ("lc_time", "C"),
];

pub fn stock() -> Settings {
    Settings::stock(&STOCK)
}

pub fn of_session(settings: &Settings) -> impl Iterator<Item = (&'static str, &str)> {
    settings.all().filter(|(name, _)| ![LOCALE, ICU_LOCALE].contains(name))
}
