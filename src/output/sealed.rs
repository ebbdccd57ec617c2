//! Writes a folder that has a manifest. It never takes the place of a file that isitright did not write.

use std::path::Path;

use super::files::{DRAFT, check_writable, claim, remove, write};
use crate::jobs::dataset::manifest::{FolderKind, MANIFEST, Sealed, paths_below};
use crate::support::error::{Error, Result};

/// Fails if the folder holds what no earlier manifest lists, unless it is just what `new` would put there.
/// Returns the paths that it has.
pub fn check_sealed_destination(
    folder: &Path,
    kind: FolderKind,
    new: Option<&Sealed>,
) -> Result<Vec<String>> {
    check_writable(folder)?;
    let old = Sealed::read(folder)?.ok();
    if let Some(own) = old
        .as_ref()
        .map(|old| old.manifest.kind)
        .filter(|&own| own != kind && !(own.is_bank() && kind.is_bank()))
    {
        return Err(Error::input(
            folder.display(),
            format!("its manifest says that it is {own}; choose another --output-dir"),
        ));
    }
    let is_ours = |path: &str| {
        let listed = old.as_ref().and_then(|old| Some((old, old.manifest.files.get(path)?)));
        let is_copy = || {
            let bytes = new.and_then(|new| new.files.0.get(path));
            bytes.is_some_and(|bytes| std::fs::read(folder.join(path)).is_ok_and(|own| own == *bytes))
        };
        match listed {
            // An exported file that has changed may be the user's own database by now.
            Some((old, hash)) => {
                old.manifest.kind != FolderKind::Export || old.files.hash_of(path).as_ref() == Some(hash)
            }
            None if path == MANIFEST => old.is_some(),
            None => path.rsplit('/').next().is_some_and(|name| name.starts_with(DRAFT)) || is_copy(),
        }
    };
    let paths = paths_below(folder)?;
    match paths.iter().find(|&(path, &is_file)| !is_file || !is_ours(path)) {
        Some((path, _)) => {
            let cause =
                format!("it holds {path}, which isitright did not write there; choose an empty --output-dir");
            Err(Error::input(folder.display(), cause))
        }
        None => Ok(paths.into_keys().collect()),
    }
}

impl Sealed {
    /// The manifest comes first, so a folder that is cut short does not verify, and can be written again.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        let _claim = claim(folder)?;
        let present = check_sealed_destination(folder, self.manifest.kind, Some(self))?;
        // An exported file is only ever replaced while its hash is listed.
        let is_stale = |path: &&String| !self.files.0.contains_key(*path) || path.ends_with(".sqlite");
        for path in present.iter().filter(is_stale).map(|path| folder.join(path)) {
            remove(&path)?;
            path.ancestors()
                .skip(1)
                .take_while(|&above| above != folder)
                .all(|above| std::fs::remove_dir(above).is_ok());
        }
        let (manifest, others): (Vec<_>, Vec<_>) =
            self.files.0.iter().partition(|(path, _)| *path == MANIFEST);
        for (path, bytes) in manifest.into_iter().chain(others) {
            let own = folder.join(path).with_file_name("");
            std::fs::create_dir_all(&own).map_err(Error::writing(&own))?;
            write(&folder.join(path), bytes)?;
        }
        Ok(())
    }
}
