//! The settings that bear on what a query means. No other can be set, since a report or a case may name them.

use std::collections::BTreeMap;

use crate::support::error::{Error, Result};

pub const SEARCH_PATH: &str = "search_path";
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
/// A report records the first of them even when they are stock.
const ALWAYS_RECORDED: usize = 2;

/// Those that are not stock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    pub fn chosen(given: &BTreeMap<String, String>) -> Result<Self> {
        let mut settings = Self::default();
        given.iter().try_for_each(|(name, value)| settings.set(name, value)).map(|()| settings)
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let Some((name, stock)) = STOCK.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name.trim()))
        else {
            let known = STOCK.map(|(name, _)| name).join(", ");
            return Err(Error::input(
                "setting",
                format!("{name} is not one of those that can be set: {known}"),
            ));
        };
        match value.trim() {
            value if value.contains(char::is_control) => {
                return Err(Error::input(name, "it holds a control character"));
            }
            value if value == stock => self.0.remove(name),
            value => self.0.insert(name, value.to_owned()),
        };
        Ok(())
    }

    pub fn changed(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static str, &str)> {
        STOCK.into_iter().map(|(name, stock)| (name, self.changed(name).unwrap_or(stock)))
    }

    pub fn of_session(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.all().filter(|(name, _)| ![LOCALE, ICU_LOCALE].contains(name))
    }

    pub fn recorded(&self) -> BTreeMap<String, String> {
        let telling = self
            .all()
            .enumerate()
            .filter(|(at, (name, _))| *at < ALWAYS_RECORDED || self.0.contains_key(name));
        telling.map(|(_, (name, value))| (name.to_owned(), value.to_owned())).collect()
    }
}
