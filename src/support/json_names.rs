//! One name for a variant, in JSON and in text.

/// Writes a variant under the name that it has in JSON.
macro_rules! display_as_in_json {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(out)
            }
        }
    )*};
}

pub(crate) use display_as_in_json;
