#!/usr/bin/env python3
"""Lets `isitright roundtrip --transpiler` measure sqlglot. It needs `pip install sqlglot`.

sqlglot reads pipes but does not write them, so it cannot be a `--decompiler`.
"""

import json
import sys

import sqlglot

SOURCE_DIALECTS = {"transpile": "bigquery", "reprint": "sqlite"}


def answer(task: str, sql: str) -> dict[str, str]:
    if task not in SOURCE_DIALECTS:
        return {"error": f"sqlglot cannot {task}"}
    try:
        statements = sqlglot.transpile(sql, read=SOURCE_DIALECTS[task], write="sqlite")
    except Exception as error:  # Some pipe operators raise errors that are not sqlglot's own.
        return {"error": f"{type(error).__name__}: {error}"}
    return {"sql": ";\n".join(statements)}


def main() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        print(json.dumps({"id": request["id"], **answer(request["task"], request["sql"])}), flush=True)


if __name__ == "__main__":
    main()
