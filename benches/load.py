"""`python benches/load.py BINARY [SECONDS]`: 64 clients on a server of its own, half by WebSocket and half by HTTP."""

import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from itertools import count
from pathlib import Path
from typing import Any

from websockets.asyncio.client import connect

CLIENTS = 64
JOINED = "SELECT e.name, d.name AS department FROM employees e JOIN departments d ON d.id = e.department_id WHERE "
Ask = Callable[[str, dict[str, Any]], Awaitable[Any]]


async def play(name: str, ask: Ask, end: float, times: list[float]) -> None:
    """Each episode has a query that fails, one that differs, one that the search refutes and one that holds."""
    for number in count():
        if time.monotonic() > end:
            return
        mark = f"{name}_{number}"
        await ask("reset", {"task_id": "easy_wrong_join", "episode_id": name})
        steps = {f"SELECT {mark}": 0.0, f"SELECT 1 AS {mark}": 0.1, f"{JOINED} salary > 75000": 0.5}
        for at, (query, reward) in enumerate((steps | {f"{JOINED} NOT salary <= 70000": 1.0}).items(), 1):
            start = time.monotonic()
            reply = await ask("step", {"query": query})
            times.append(1000 * (time.monotonic() - start))
            is_own = reply["observation"]["step_number"] == at and (at > 2 or mark in json.dumps(reply))
            if not is_own or reply["reward"] != reward:
                sys.exit(f"{mark} got {reply}")


async def client(number: int, address: str, end: float, times: list[float]) -> None:
    name = f"client{number}"
    if number % 2:
        async with connect(f"ws://{address}/ws") as socket:

            async def by_socket(kind: str, data: dict[str, Any]) -> Any:
                await socket.send(json.dumps({"type": kind, "data": data}))
                return json.loads(await socket.recv())["data"]

            return await play(name, by_socket, end, times)
    reader, writer = await asyncio.open_connection(*address.split(":"))

    async def by_http(kind: str, data: dict[str, Any]) -> Any:
        body = json.dumps(data | {"episode_id": name})
        writer.write(f"POST /{kind} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        length = re.findall(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[0]
        return json.loads(await reader.readexactly(int(length)))

    await play(name, by_http, end, times)


async def memory(process: int, seconds: float) -> list[int]:
    megabytes = []
    for _ in range(6):
        await asyncio.sleep(seconds / 6)
        megabytes.append(int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) // 1024)
    return megabytes


async def main(binary: str, seconds: float) -> None:
    with subprocess.Popen([binary, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address, start = server.stdout.readline().split()[2].removeprefix("http://"), time.monotonic()
            times: list[float] = []
            clients = (client(number, address, start + seconds, times) for number in range(CLIENTS))
            megabytes, *_ = await asyncio.gather(memory(server.pid, seconds), *clients)
        finally:
            server.terminate()
    print(f"{len(times) / (time.monotonic() - start):.0f} steps a second, each with its own reward and episode")
    percentiles = statistics.quantiles(times, n=100)
    print(f"a step: median {percentiles[49]:.0f} ms, 99th percentile {percentiles[98]:.0f} ms")
    print("the server's memory in MB, over time:", megabytes)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 60))
