"""Plays each task of `isitright serve` with a model behind an OpenAI-compatible endpoint.

Set API_BASE_URL, MODEL_NAME and SQLDEBUG_ENV_URL, and API_KEY if the endpoint wants one.
"""

import json
import os
import sys
import urllib.error
import urllib.request
import uuid
from typing import Any

from isitright.rewards import extract_sql

INSTRUCTIONS = (
    "Mend the broken SQLite query. It must be right on any database with this schema, not just on the rows shown. "
    "Answer with one SELECT in a ```sql block."
)


def call(url: str, body: object = None, key: str | None = None) -> Any:
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode())
    request.add_header("Content-Type", "application/json")
    if key:
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        with urllib.request.urlopen(request, timeout=300) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        sys.exit(f"{url} answered {error.code}: {error.read(500)!r}")
    except (OSError, ValueError) as error:
        sys.exit(f"{url}: {error}")


def play(task_id: str, api: str, model: str, environment: str) -> tuple[float, int]:
    """The best reward, and the number of steps."""
    episode = {"episode_id": uuid.uuid4().hex}
    reply = call(f"{environment}/reset", episode | {"task_id": task_id})
    messages, best = [{"role": "system", "content": INSTRUCTIONS}], 0.0
    while not reply["done"]:
        messages.append({"role": "user", "content": json.dumps(reply["observation"])})
        request = {"model": model, "messages": messages, "temperature": 0}
        answer = call(f"{api}/chat/completions", request, os.environ.get("API_KEY"))["choices"][0]["message"]
        messages.append({"role": "assistant", "content": answer.get("content") or ""})
        reply = call(f"{environment}/step", episode | {"query": extract_sql(messages) or ""})
        best = max(best, reply["reward"])
    return best, reply["observation"]["step_number"]


def main() -> None:
    names = ["API_BASE_URL", "MODEL_NAME", "SQLDEBUG_ENV_URL"]
    if missing := [name for name in names if not os.environ.get(name)]:
        sys.exit(f"set {', '.join(missing)}")
    api, model, environment = (os.environ[name].rstrip("/") for name in names)
    for task in call(f"{environment}/tasks")["tasks"]:
        reward, steps = play(task["task_id"], api, model, environment)
        print(f"{task['task_id']}: reward {reward:.2f}, steps {steps}")


if __name__ == "__main__":
    main()
