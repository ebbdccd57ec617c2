//! Why a job could not run at all. What goes wrong with a query is a status in its report instead.

use std::io;
use std::path::{Path, PathBuf};

/// The result of a job that may be given bad input.
pub type Result<T> = std::result::Result<T, Error>;

/// Bad input, a file that cannot be written, or a fault in isitright itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A file or folder could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A database, script, rule, case, report or option is not usable.
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    Input {
        /// The file or option, with the line where one is known.
        place: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A fault in isitright. Please report it.
    #[error("internal failure: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn input(place: impl ToString, cause: impl ToString) -> Self {
        Self::Input { place: place.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }

    pub(crate) fn at_line(file: &str, line: usize, cause: impl ToString) -> Self {
        Self::input(format!("{file}, line {line}"), cause)
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Read { path: path.to_owned(), cause }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}
