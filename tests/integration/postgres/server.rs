//! A server that a test owns. It stands for the user's live database or scratch server, and loads fixtures.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::common::{Folder, Run};

pub const PASSWORD: &str = "p@ss w0rd";
const NOBODY: u32 = 65534;

pub struct Server {
    pub folder: Folder,
    port: u16,
    databases: AtomicUsize,
}

pub fn programs() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let debians = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
    let mut folders = std::env::split_paths(&path).chain(debians.map(|own| own.unwrap().path().join("bin")));
    let initdb = folders.find_map(|own| own.join("initdb").canonicalize().ok());
    initdb.expect("PostgreSQL is installed, as .ci/run sees to").with_file_name("")
}

impl Server {
    /// It takes only TLS and a password on its port, and logs every statement.
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { folder: Folder::new(), port, databases: AtomicUsize::new(0) };
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(server.folder.path(""), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout data/server.key \
            -out data/server.crt -subj /CN=localhost -addext subjectAltName=DNS:localhost \
            -addext basicConstraints=critical,CA:FALSE";
        server.as_owner(
            programs().join("initdb"),
            "-D data -U admin -E UTF8 --locale=C.UTF-8 --no-sync -A trust",
        );
        server.as_owner("openssl".into(), certificate);
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{}'\nssl = on\nfsync = off\n\
             log_statement = all\nautovacuum = off\n",
            server.folder.path("").display()
        );
        let logins = "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n";
        server.folder.write("data/postgresql.auto.conf", settings).write("data/pg_hba.conf", logins);
        server.as_owner(programs().join("pg_ctl"), "start -D data -l log --wait");
        server
            .psql("postgres", &format!("CREATE ROLE guest LOGIN CREATEDB CREATEROLE PASSWORD '{PASSWORD}'"));
        server
    }

    fn as_owner(&self, program: PathBuf, arguments: &str) {
        let mut command = self.folder.command(program.to_str().unwrap());
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        Run::of(command.args(arguments.split_whitespace()), "").exits(0);
    }

    /// One of the stock clients, logged in as the administrator.
    pub fn client(&self, program: &str, database: &str) -> Command {
        let mut command = Command::new(programs().join(program));
        command.arg("-h").arg(self.folder.path("")).args([
            "-p",
            &self.port.to_string(),
            "-U",
            "admin",
            database,
        ]);
        command
    }

    /// What the stock `psql` prints for a script. Any error fails the test.
    #[track_caller]
    pub fn psql(&self, database: &str, script: &str) -> String {
        Run::of(self.client("psql", database).args(["-XAtq", "-v", "ON_ERROR_STOP=1"]), script)
            .exits(0)
            .stdout
    }

    /// Loads a script into an empty database, and returns that database's name.
    #[track_caller]
    pub fn load(&self, script: &str) -> String {
        let name = format!("loaded_{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.psql("postgres", &format!("CREATE DATABASE {name} STRATEGY file_copy"));
        self.psql(&name, script);
        name
    }

    pub fn url(&self, database: &str) -> String {
        let password = PASSWORD.replace('@', "%40").replace(' ', "%20");
        format!("postgres://guest:{password}@localhost:{}/{database}", self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.as_owner(programs().join("pg_ctl"), "stop -D data -m immediate --wait");
    }
}
