//! A server of our own, on a socket in a private folder. `keeper.sh` starts it and sees that it ends.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::client::Address;
use crate::support::error::{Error, Result};

const ADMINISTRATOR: &str = "admin";
/// What a server process needs before it runs any query.
const BASE_BYTES: usize = 64 << 20;
/// A socket's whole path may have about a hundred bytes.
const LONGEST_PARENT: usize = 60;

/// Nothing has to survive a loss of power. The log of writes stays, so that one process's crash costs no other its data.
const SETTINGS: [&str; 17] = [
    "listen_addresses=",
    "port=5432",
    "fsync=off",
    "full_page_writes=off",
    "wal_level=minimal",
    "max_wal_senders=0",
    "max_wal_size=64MB",
    "wal_init_zero=off",
    "autovacuum=off",
    "track_counts=off",
    "track_activities=off",
    "update_process_title=off",
    "shared_buffers=32MB",
    "max_connections=250",
    "dynamic_shared_memory_type=mmap",
    "log_min_messages=fatal",
    "log_min_error_statement=panic",
];

pub struct Private {
    keeper: Child,
    folder: PathBuf,
    /// A fork of this process must leave the server to it.
    owner: u32,
}

impl Private {
    /// Each of its processes may use `memory_bytes` for a query, and as much again in temporary files.
    pub fn start(programs: &Path, memory_bytes: usize) -> Result<Self> {
        let parent = Some(std::env::temp_dir())
            .filter(|own| own.as_os_str().len() <= LONGEST_PARENT && system::is_open(own));
        let parent = parent.unwrap_or_else(|| "/tmp".into());
        let folder = tempfile::Builder::new()
            .prefix("isitright-")
            .tempdir_in(&parent)
            .map_err(Error::writing(&parent))?;
        let kilobytes = (memory_bytes >> 10).min(i32::MAX as usize / 2);
        let mut command = Command::new("/bin/sh");
        command.args(["-c", include_str!("keeper.sh"), "isitright-keeper"]).args([folder.path(), programs]);
        command.arg((kilobytes + (BASE_BYTES >> 10)).to_string());
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.args(["-c", &format!("temp_file_limit={kilobytes}")]);
        let kept =
            ["PATH", "LD_LIBRARY_PATH"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command
            .env_clear()
            .envs(kept)
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let keeper = system::confine(&mut command, folder.path()).and_then(|()| command.spawn());
        let keeper = keeper
            .map_err(|cause| Error::input("PostgreSQL", format!("a server cannot be started: {cause}")))?;
        let mut private = Self { keeper, folder: folder.keep(), owner: std::process::id() };
        let line = private.keeper.stdout.take().and_then(|out| BufReader::new(out).lines().next()?.ok());
        if line.is_some() { Ok(private) } else { Err(private.failure()) }
    }

    pub fn address(&self) -> Address {
        Address::of_socket(self.folder.to_string_lossy().into_owned(), ADMINISTRATOR)
    }

    /// Why it did not start.
    pub fn failure(&self) -> Error {
        let log = std::fs::read_to_string(self.folder.join("log")).unwrap_or_default();
        let hint = match system::is_root() && (log.contains("Permission denied") || log.contains("not found"))
        {
            true => "; under root it runs as the user nobody, who must be able to read its programs",
            false => "",
        };
        let said: Vec<&str> = log.lines().take(3).collect();
        Error::input("PostgreSQL", format!("the private server did not start: {}{hint}", said.join(" ")))
    }

    /// Ends one of its processes that heeds nothing else. The server then drops every connection, and recovers.
    pub fn kill(&self, process: i32) {
        system::kill(process);
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        if self.owner == std::process::id() {
            // A fork may hold the pipe open too, so closing it is not enough. If this fails, the keeper is gone already.
            let _ = self.keeper.stdin.take().map(|mut input| input.write_all(b"\n"));
            let _ = self.keeper.wait();
        }
    }
}

#[cfg(unix)]
mod system {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;

    use rustix::process::{Pid, Signal};

    use super::{Command, Path, io};

    /// The user and group `nobody`. PostgreSQL refuses to run as root.
    const NOBODY: u32 = 65534;

    pub fn is_root() -> bool {
        rustix::process::geteuid().is_root()
    }

    /// Whether the server's user can get into a folder, and remove its own from it.
    pub fn is_open(folder: &Path) -> bool {
        const ANYONE_PASSES: u32 = 0o001;
        const ANYONE_WRITES: u32 = 0o002;
        let lets =
            |own: &Path, bit: u32| own.metadata().is_ok_and(|about| about.permissions().mode() & bit != 0);
        let is_public =
            || lets(folder, ANYONE_WRITES) && folder.ancestors().all(|own| lets(own, ANYONE_PASSES));
        folder.is_absolute() && (!is_root() || is_public())
    }

    pub fn confine(command: &mut Command, folder: &Path) -> io::Result<()> {
        // In a group of its own, Ctrl-C does not reach it before we are done with it.
        command.process_group(0);
        std::fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
            std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY))?;
        }
        Ok(())
    }

    pub fn kill(process: i32) {
        // It may have ended by itself meanwhile.
        let _ = Pid::from_raw(process).map(|process| rustix::process::kill_process(process, Signal::KILL));
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Command, Path, io};

    pub fn is_root() -> bool {
        false
    }

    pub fn is_open(_: &Path) -> bool {
        true
    }

    pub fn confine(_: &mut Command, _: &Path) -> io::Result<()> {
        Err(io::Error::other("that needs Linux or macOS; name a scratch server with --server"))
    }

    pub fn kill(_: i32) {}
}
