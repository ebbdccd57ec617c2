//! Runs the command in a scratch folder, and checks findings without the product's help.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rusqlite::Connection;
use serde_json::Value as Json;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_isitright");
pub const TABLE: &str = "CREATE TABLE t (a INTEGER);";
pub const DIFFERING: [&str; 4] =
    ["--reference-sql", "SELECT a FROM t", "--candidate-sql", "SELECT DISTINCT a FROM t"];

pub fn in_project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Written past the test harness, which hides what a passing test prints.
pub fn say_skipped(reason: &str) {
    std::io::stderr().write_all(format!("skipped: {reason}\n").as_bytes()).unwrap();
}

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With the files below `source` under `name`.
    pub fn copy_of(source: &Path, name: &str) -> Self {
        let folder = Self::new();
        for file in files_below(source) {
            let own = Path::new(name).join(file.strip_prefix(source).unwrap());
            folder.write(own.to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn write_lines(&self, name: &str, lines: &[Json]) -> &Self {
        self.write(name, lines.iter().map(|line| format!("{line}\n")).collect::<String>())
    }

    pub fn database(&self, name: &str, script: &str) -> Connection {
        self.write(name, "");
        let connection = Connection::open(self.path(name)).unwrap();
        connection.execute_batch(script).unwrap();
        connection
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Json {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Every file below a subfolder, with its bytes.
    pub fn snapshot(&self, name: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let root = self.path(name);
        let read =
            |path: PathBuf| (path.strip_prefix(&root).unwrap().to_owned(), std::fs::read(path).unwrap());
        files_below(&root).into_iter().map(read).collect()
    }

    /// The same as text, without the lines of `timing`.
    pub fn untimed(&self, name: &str) -> Vec<(PathBuf, String)> {
        let untimed = |bytes| {
            String::from_utf8(bytes).unwrap().lines().filter(|line| !line.contains("\"seconds\"")).collect()
        };
        self.snapshot(name).into_iter().map(|(path, bytes)| (path, untimed(bytes))).collect()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(arguments), "")
    }

    /// Checks a pair that differs on the table `t`.
    pub fn check(&self, flags: &[&str]) -> Run {
        self.run(&[&["check"], flags, &DIFFERING].concat())
    }
}

impl Run {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        // A command that fails early need not read its input.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in {}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// One field of each object in a list.
pub fn column(list: &Json, field: &str) -> Json {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

pub fn files_below(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return vec![path.to_owned()] };
    let mut files: Vec<_> = entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect();
    files.sort();
    files
}

/// What the stock `sqlite3` shell prints for a script. Any error fails the test.
#[track_caller]
pub fn in_stock_shell(script: &str) -> String {
    let run = Run::of(Command::new("sqlite3").args(["-bail", ":memory:"]), script);
    assert!(run.code == 0 && run.stderr.is_empty(), "{}\n{script}", run.stderr);
    run.stdout
}

/// The rows of a query as a multiset. Numbers are compared to nine digits.
pub fn rows_of(connection: &Connection, sql: &str) -> Vec<Vec<String>> {
    use rusqlite::types::ValueRef;
    let mut statement = connection.prepare(sql).unwrap_or_else(|error| panic!("{error}\n{sql}"));
    let width = statement.column_count();
    let cell = |value: ValueRef<'_>| match value {
        ValueRef::Integer(number) => format!("{:.9e}", number as f64),
        ValueRef::Real(number) => format!("{:.9e}", number + 0.0),
        other => format!("{other:?}"),
    };
    let rows = statement.query_map([], |row| (0..width).map(|at| row.get_ref(at).map(cell)).collect());
    let mut rows: Vec<Vec<String>> = rows.unwrap().map(Result::unwrap).collect();
    rows.sort();
    rows
}
