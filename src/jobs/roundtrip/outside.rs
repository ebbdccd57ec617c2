//! Someone else's translator: a long-lived process that answers each line of JSON with one.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use serde_json::Value as Json;

const LONGEST_ANSWER: u64 = 16 << 20;
/// How much of the end of its error output is read for its last line.
const COMPLAINT_BYTES: u64 = 4096;
const QUOTED_CHARACTERS: usize = 200;
/// How long a process that has been told to end, or has closed its output, gets to do so.
const GRACE: Duration = Duration::from_millis(500);
/// What a shell exits with when it cannot find or run a command.
const NOT_STARTED: [i32; 2] = [126, 127];

pub enum Trouble {
    /// It answered with an error, or with rubbish.
    Failed(String),
    Ended(String),
    TimedOut,
    NotStarted(String),
}

struct Process {
    child: Child,
    requests: Option<Sender<String>>,
    answers: Receiver<Vec<u8>>,
    complaints: File,
}

/// Starts its process when it is first needed, and again after any trouble.
#[derive(Default)]
pub struct Translator {
    process: Option<Process>,
    requests: u64,
}

#[cfg(unix)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("sh");
    // In a group of its own, it can be ended together with whatever it has started.
    std::os::unix::process::CommandExt::process_group(shell.args(["-c", command]), 0);
    shell
}

#[cfg(not(unix))]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.args(["/C", command]);
    shell
}

fn quoted(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().chars().take(QUOTED_CHARACTERS).collect()
}

impl Process {
    fn start(command: &str) -> std::io::Result<Self> {
        let complaints = tempfile::tempfile()?;
        let mut child = shell(command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(complaints.try_clone()?)
            .spawn()?;
        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or(std::io::ErrorKind::BrokenPipe)?;
        let ((requests, pending), (answered, answers)) = (channel::<String>(), channel());
        let process = Self { child, requests: Some(requests), answers, complaints };
        // Writing can block as well as reading, so both happen where they can be given up on.
        std::thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            for request in pending {
                let mut line = Vec::new();
                let read = input
                    .write_all(request.as_bytes())
                    .and_then(|()| (&mut output).take(LONGEST_ANSWER).read_until(b'\n', &mut line));
                if !matches!(read, Ok(1..)) || answered.send(line).is_err() {
                    break;
                }
            }
        })?;
        Ok(process)
    }

    fn wait_briefly(&mut self) -> Option<std::process::ExitStatus> {
        let start = Instant::now();
        while start.elapsed() < GRACE && matches!(self.child.try_wait(), Ok(None)) {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.child.try_wait().ok().flatten()
    }

    fn why_it_ended(&mut self) -> Trouble {
        let (status, mut tail) = (self.wait_briefly(), Vec::new());
        let length = self.complaints.metadata().map_or(0, |file| file.len());
        let _ = self
            .complaints
            .seek(SeekFrom::Start(length.saturating_sub(COMPLAINT_BYTES)))
            .and_then(|_| self.complaints.read_to_end(&mut tail));
        let last_words = quoted(tail.trim_ascii().rsplit(|&byte| byte == b'\n').next().unwrap_or_default());
        match status {
            Some(status) if status.code().is_some_and(|code| NOT_STARTED.contains(&code)) => {
                Trouble::NotStarted(last_words)
            }
            Some(status) => Trouble::Ended(format!("it ended ({status}) without an answer: {last_words}")),
            None => Trouble::Ended("it closed its output without an answer".to_owned()),
        }
    }

    fn exchange(&mut self, request: &Json, patience: Duration) -> Result<Json, Trouble> {
        // If this fails, the thread has ended, and waiting tells why.
        let _ = self.requests.as_ref().map(|requests| requests.send(format!("{request}\n")));
        let line = self.answers.recv_timeout(patience).map_err(|error| match error {
            RecvTimeoutError::Timeout => Trouble::TimedOut,
            RecvTimeoutError::Disconnected => self.why_it_ended(),
        })?;
        let answer =
            serde_json::from_slice::<Json>(&line).ok().filter(|answer| answer["id"] == request["id"]);
        answer.ok_or_else(|| {
            Trouble::Failed(format!(
                "its answer is not a JSON object with the request's id: {}",
                quoted(&line)
            ))
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.requests = None;
        if self.wait_briefly().is_none() {
            #[cfg(unix)]
            let _ = rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&self.child),
                rustix::process::Signal::KILL,
            );
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}

impl Translator {
    pub fn ask(&mut self, command: &str, mut request: Json, patience: Duration) -> Result<String, Trouble> {
        self.requests += 1;
        request["id"] = self.requests.into();
        let is_used = self.process.is_some();
        let start = || Process::start(command).map_err(|error| Trouble::NotStarted(error.to_string()));
        let mut process = self.process.take().map_or_else(start, Ok)?;
        let answer = match process.exchange(&request, patience) {
            // It may have ended over the last query, which is not this one's fault.
            Err(Trouble::Ended(_)) if is_used => return self.ask(command, request, patience),
            other => other?,
        };
        self.process = Some(process);
        match (answer["sql"].as_str(), &answer["error"]) {
            (Some(sql), Json::Null) => Ok(sql.to_owned()),
            (_, Json::Null) => Err(Trouble::Failed("its answer has neither sql nor error".to_owned())),
            (_, error) => {
                Err(Trouble::Failed(error.as_str().map_or_else(|| error.to_string(), str::to_owned)))
            }
        }
    }
}
