//! How Python calls in: without the GIL, on a deep stack, and ready for Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::support::error::{Error, Result};
use crate::support::worker::{self, Cancellation};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// No thread outlives a call, so a process can fork between any two.
pub fn call<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let (cancellation, (sender, receiver)) = (&Cancellation::default(), mpsc::channel());
    let work = move || {
        let _ = sender.send(work());
    };
    py.detach(move || {
        std::thread::scope(|scope| {
            let worker = worker::spawn(scope, cancellation.clone(), work).map_err(exception)?;
            let result = loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(result) => break result.map_err(exception),
                    Err(RecvTimeoutError::Disconnected) => {
                        break Err(exception(Error::internal("the check panicked")));
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        if let Err(interruption) = Python::attach(|py| py.check_signals()) {
                            cancellation.cancel();
                            break Err(interruption);
                        }
                    }
                }
            };
            let _ = worker.join();
            result
        })
    })
}

pub fn exception(error: Error) -> PyErr {
    match &error {
        Error::Read { path, cause } | Error::Write { path, cause } => match cause.raw_os_error() {
            // With a number, Python picks the subclass, such as FileNotFoundError.
            Some(number) => {
                PyOSError::new_err((number, cause.kind().to_string(), path.clone().into_os_string()))
            }
            None => PyOSError::new_err(error.to_string()),
        },
        Error::Input { .. } => PyValueError::new_err(error.to_string()),
        Error::Internal(_) => PyRuntimeError::new_err(error.to_string()),
    }
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    let read = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text));
    read.map_err(|error| {
        let cause = error.inner().to_string();
        Error::input(error.path(), cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause))
    })
}

pub fn to_json(document: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(document).map_err(Error::internal)
}
