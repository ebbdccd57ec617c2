//! No server, socket or folder outlives a run, however it ends.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::ENGINE;
use crate::common::{BINARY, Folder, files_below};

const SLEEPING: &str = "CREATE TABLE t (a int); SELECT pg_sleep(600);";

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let glances = (0..3000).find_map(|_| {
        look().or_else(|| {
            std::thread::sleep(Duration::from_millis(10));
            None
        })
    });
    glances.unwrap_or_else(|| panic!("{what} never came"))
}

/// Whether the process is gone, or only waits for a parent that does not collect it.
fn has_ended(process: Pid) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/stat", process.as_raw_pid()));
    test_kill_process(process).is_err() || status.is_ok_and(|status| status.contains(") Z "))
}

#[test]
fn nothing_is_left_after_an_end_of_any_kind() {
    for signal in [None, Some(Signal::INT), Some(Signal::TERM), Some(Signal::KILL)] {
        let (folder, temporary) = (Folder::new(), Folder::new());
        std::fs::set_permissions(temporary.path(""), Permissions::from_mode(0o1777)).unwrap();
        let timeout = if signal.is_some() { "600" } else { "3" };
        let mut command = folder.write("s.sql", SLEEPING).command(BINARY);
        command.args([
            "check",
            "--schema",
            "s.sql",
            "--reference-sql",
            "SELECT 1",
            "--candidate-sql",
            "SELECT 2",
        ]);
        command.args(ENGINE).args(["--timeout", timeout]).env("TMPDIR", temporary.path(""));
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let server = wait_for("a server", || {
            let own = temporary.path("").read_dir().ok()?.next()?.ok()?.path();
            let lock = std::fs::read_to_string(own.join(".s.PGSQL.5432.lock")).ok()?;
            Pid::from_raw(lock.lines().next()?.parse().ok()?)
        });
        match signal {
            Some(signal) => kill_process(Pid::from_child(&run), signal).unwrap(),
            None => assert_eq!(run.wait().unwrap().code(), Some(2)),
        }
        run.wait().unwrap();
        // A run that ends by itself waits for its server.
        assert!(signal.is_some() || (has_ended(server) && files_below(&temporary.path("")).is_empty()));
        wait_for("the end", || {
            (has_ended(server) && temporary.path("").read_dir().unwrap().count() == 0).then_some(())
        });
    }
}
