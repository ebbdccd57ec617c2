import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
SHOP = PROJECT / "examples/shop"
ENDLESS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The example's database, as `databases/shop/shop.sqlite` in a new working folder."""
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "databases/shop/shop.sqlite"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((SHOP / "shop.sql").read_text())
    return path


@contextmanager
def serving(*flags):
    command = [sys.executable, "-m", "isitright", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[2]
        finally:
            server.terminate()
    assert server.returncode == 0


def untimed(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        path.relative_to(folder): [line for line in path.read_text().splitlines() if '"seconds"' not in line]
        for path in files
    }
