//! Finds the programs of an installed PostgreSQL.

use std::path::{Path, PathBuf};

use crate::support::error::{Error, Result};

/// Where packages put each version: a folder, and how the name of the version's own folder in it starts.
const USUAL_PLACES: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/usr/libexec", "postgresql"),
    ("/opt/homebrew/opt", "postgresql@"),
    ("/usr/local/opt", "postgresql@"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

const HOW_TO_GET_ONE: &str = "install version 15 or later (apt install postgresql, brew install postgresql@17, or \
    micromamba install -c conda-forge postgresql), name the folder of its programs with --engine-bin, or name a scratch \
    server with --server";

fn has_server(folder: &Path) -> bool {
    ["initdb", "postgres"].iter().all(|program| folder.join(program).is_file())
}

/// The folder that was named, or the first on PATH, or that of the newest version in a usual place.
pub fn find(named: Option<&Path>) -> Result<PathBuf> {
    let found = match named {
        Some(named) => {
            [named.to_owned(), named.join("bin")].into_iter().find(|own| has_server(own)).ok_or_else(|| {
                Error::input(
                    "engine_bin",
                    format!("{} does not hold PostgreSQL's initdb and postgres", named.display()),
                )
            })
        }
        None => {
            let path = std::env::var_os("PATH").unwrap_or_default();
            let on_path = std::env::split_paths(&path).find(|own| own.is_absolute() && has_server(own));
            let missing = || Error::input("PostgreSQL", format!("no server is installed; {HOW_TO_GET_ONE}"));
            on_path.or_else(newest_installed).ok_or_else(missing)
        }
    }?;
    found.canonicalize().map_err(Error::reading(&found))
}

fn newest_installed() -> Option<PathBuf> {
    let versions = USUAL_PLACES.into_iter().flat_map(|(parent, start)| {
        std::fs::read_dir(parent).into_iter().flatten().flatten().filter_map(move |entry| {
            let version: u32 = entry.file_name().to_str()?.strip_prefix(start)?.parse().ok()?;
            let folders = [entry.path().join("bin"), entry.path()];
            Some((version, folders.into_iter().find(|own| has_server(own))?))
        })
    });
    versions.max().map(|(_, folder)| folder)
}
