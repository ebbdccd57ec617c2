//! Sockets whose waits look up now and then, to see whether their time is over.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use super::address::Address;
use crate::engine::failure::Failure;
use crate::engine::limits::{self, Limits};

/// How long a socket may keep silent before the deadline is looked at again.
const SILENCE: Duration = Duration::from_millis(50);
pub const LOGIN_TIME: Duration = Duration::from_secs(10);
pub const READ_BYTES: usize = 64 << 10;
/// No more is sent before the replies are read. It fits a socket's buffer, so neither side waits on the other to read.
pub const UNANSWERED_BYTES: usize = 60 << 10;

pub trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

/// Tries a read or a write until it gets somewhere, or the time of an exchange that began at `start` is over.
pub fn patiently<T, E: From<Failure> + From<io::Error>>(
    limits: &Limits,
    start: Instant,
    mut attempt: impl FnMut() -> io::Result<T>,
) -> Result<T, E> {
    loop {
        if limits.deadline.is_past_for_run(start) {
            return Err(limits::overdue().into());
        }
        match limits::waiting(&mut attempt) {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                ) => {}
            result => return Ok(result?),
        }
    }
}

/// The largest message that is taken.
pub fn most_bytes(limits: &Limits) -> usize {
    // What a catalog or a parse tree needs, however little a query may use.
    const LEAST: usize = 16 << 20;
    (limits.memory_bytes / 4).max(LEAST)
}

#[cfg(unix)]
pub fn local(path: &str) -> io::Result<Box<dyn Stream>> {
    let socket = std::os::unix::net::UnixStream::connect(path)?;
    socket.set_read_timeout(Some(SILENCE))?;
    socket.set_write_timeout(Some(SILENCE))?;
    Ok(Box::new(socket))
}

#[cfg(not(unix))]
pub fn local(_: &str) -> io::Result<Box<dyn Stream>> {
    Err(io::Error::other("this system has no Unix sockets"))
}

/// `open` agrees on encryption, and its reads wait for as long as a login may take.
pub fn network<T>(address: &Address, open: impl FnOnce(TcpStream) -> io::Result<T>) -> io::Result<T> {
    let mut connected = Err(io::Error::other("the host has no address"));
    for place in (&*address.host, address.port).to_socket_addrs()? {
        connected = connected.or_else(|_| TcpStream::connect_timeout(&place, LOGIN_TIME));
    }
    let socket = connected?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(LOGIN_TIME))?;
    let opened = open(socket.try_clone()?)?;
    socket.set_read_timeout(Some(SILENCE))?;
    socket.set_write_timeout(Some(SILENCE))?;
    Ok(opened)
}
