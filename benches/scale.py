"""`python benches/scale.py BINARY [PART...]`: time and memory at a tenth of each large size, and at full size."""

import json
import os
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

SHOP = Path(__file__).resolve().parents[1] / "examples/shop"
Commands = dict[str, list[str]]


def checks(script: str, reference: str, **candidates: str) -> Commands:
    with closing(sqlite3.connect("source.sqlite")) as source:
        source.executescript(f"BEGIN; {script}; COMMIT")
    common = ["check", "--database", "source.sqlite", "--reference-sql", reference, "--candidate-sql"]
    return {name: [*common, candidate] for name, candidate in candidates.items()}


def rows(count: int) -> Commands:
    script = f"""
        CREATE TABLE purchase (id INTEGER PRIMARY KEY, cents INTEGER NOT NULL);
        CREATE TABLE parcel (id INTEGER PRIMARY KEY, purchase_id INTEGER NOT NULL REFERENCES purchase);
        CREATE INDEX parcel_of_purchase ON parcel (purchase_id);
        WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {count * 2 // 3})
        INSERT INTO purchase SELECT id, 100 + id % 977 FROM n;
        INSERT INTO parcel SELECT id, id FROM purchase WHERE id % 2 = 0"""
    total = "SELECT sum(cents) FROM purchase"
    sent = f"{total} WHERE id IN (SELECT purchase_id FROM parcel)"
    return checks(
        script,
        sent,
        agreement=f"{total} WHERE EXISTS (SELECT 1 FROM parcel WHERE purchase_id = purchase.id)",
        difference=total,
    )


def tables(count: int) -> Commands:
    table = "CREATE TABLE t{0} (id INTEGER PRIMARY KEY, up INTEGER NOT NULL REFERENCES t{1}, a INTEGER)"
    joined = f"SELECT c.a FROM t{count} c JOIN t{count // 2} p ON p.id = c.up"
    script = ";".join(table.format(number, number // 2 or 1) for number in range(1, count + 1))
    return checks(script, joined, agreement=f"SELECT a FROM t{count}", difference=f"{joined} AND p.a")


def columns(count: int) -> Commands:
    listed = ", ".join(f"c{number} {['INTEGER NOT NULL', 'TEXT'][number % 2]}" for number in range(count))
    wide = "SELECT * FROM t WHERE c0"
    return checks(f"CREATE TABLE t ({listed})", f"{wide} > 5", agreement=f"{wide} >= 6", difference=f"{wide} >= 5")


def cases(count: int) -> Commands:
    """Four in five are findings, each with its files. A comment makes the queries as long as a benchmark's."""
    lines = [json.loads(line) for line in (SHOP / "cases.jsonl").read_text().splitlines()]
    for line in lines:
        line |= {side: f"/*{' ' * 200}*/ {line[side]}" for side in ("reference_sql", "candidate_sql")}
    with open("cases.jsonl", "w") as file:
        file.writelines(json.dumps(lines[at % len(lines)] | {"case_id": at}) + "\n" for at in range(count))
    return {"suite": ["suite", "--schema", str(SHOP / "shop.sql"), "--cases", "cases.jsonl"]}


PARTS: dict[Callable[[int], Commands], int] = {rows: 10_000_000, tables: 1000, columns: 1000, cases: 100_000}


def measure(command: list[str]) -> tuple[float, int, str]:
    """Processor seconds, peak megabytes, and the headline."""
    with subprocess.Popen(["time", "-f", "%M", "-o", "peak", *command], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        headline = process.stdout.read().partition("\n")[0]
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, int(Path("peak").read_text().split()[-1]) // 1024, headline


def main(binary: str, wanted: list[str]) -> None:
    for part, full in PARTS.items():
        for count in [full // 10, full] if part.__name__ in wanted or not wanted else []:
            with TemporaryDirectory() as folder:
                os.chdir(folder)
                for name, command in part(count).items():
                    seconds, megabytes, headline = min(
                        measure([binary, *command]) for _ in range(1 if part is cases else 3)
                    )
                    print(f"{count} {part.__name__}, {name}: {seconds:.3f} s, {megabytes} MB. {headline}", flush=True)


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), sys.argv[2:])
