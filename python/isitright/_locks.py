"""Keeps clear of the locks that Python's own SQLite holds.

A process that closes a file loses all of its locks on it, and our SQLite does not know of the other's. Another
process could then write at the same time. So while this process has a lock on a database, a child makes us a copy.
"""

import os
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ._inputs import Place

COPY = "import sqlite3, sys; s = sqlite3.connect(sys.argv[1], uri=True, timeout=2); s.execute('PRAGMA schema_version');"
COPY += " s.backup(sqlite3.connect(sys.argv[2]))"
FLOCK = struct.Struct("hhqqi4x")


def _is_locked_here(path: str) -> bool:
    if sys.platform != "linux":
        return False
    import fcntl

    with suppress(OSError):
        wanted = os.stat(path)
        for number in map(int, os.listdir("/proc/self/fd")):
            with suppress(OSError):
                # Our own connections only read.
                if os.path.samestat(os.fstat(number), wanted) and fcntl.fcntl(number, fcntl.F_GETFL) & os.O_RDWR:
                    answer = fcntl.fcntl(number, fcntl.F_OFD_GETLK, FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0))
                    return bool(FLOCK.unpack(answer)[0] != fcntl.F_UNLCK)
    return False


@contextmanager
def unlocked(place: Place) -> Iterator[Place]:
    """The same place, or a private copy of its committed rows. One that is open can be read after the block."""
    if place == "none" or "file" not in place or not _is_locked_here(place["file"]):
        yield place
        return
    source = Path(place["file"])
    with TemporaryDirectory() as folder:
        copy = os.path.join(folder, source.name)
        command = [sys.executable, "-I", "-c", COPY, f"{source.as_uri()}?mode=ro", copy]
        copied = subprocess.run(command, capture_output=True, text=True)
        if copied.returncode != 0:
            raise ValueError(f"{source}: {copied.stderr.strip().rsplit(': ', 1)[-1]}")
        yield {"file": copy}
