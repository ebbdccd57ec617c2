import http.server
import json
import os
import shutil
import socket as sockets
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request

import pytest
from conftest import ENDLESS, PROJECT, SHOP, serving
from openenv.core.generic_client import GenericEnvClient
from websockets.sync.client import connect

MENDS = {
    "easy_wrong_join": [("departments d", "departments d ON d.id = e.department_id"), ("e, dep", "e JOIN dep")],
    "medium_aggregation_bug": [("COUNT(o.id)", "COUNT(*) AS order_count"), ("HAVING", "GROUP BY c.id HAVING")],
    "hard_window_cte": [("ORDER BY e.department", "ORDER BY -score"), ("BY pr.score", "BY e.department")],
}
EASY = "SELECT e.name, d.name AS department FROM employees e JOIN departments d ON d.id = e.department_id WHERE "
FIX = EASY + "salary > 70000"
FITTED = EASY + "salary > 75000"


def mended(observation):
    query = observation["broken_query"]
    for wrong, right in MENDS[observation["task_id"]]:
        query = query.replace(wrong, right)
    return query


@pytest.fixture(scope="module")
def url():
    with serving() as url:
        yield url


def call(url, body=None, **headers):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    try:
        with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def first_step(url, query, task_id="easy_wrong_join"):
    call(f"{url}/reset", {"task_id": task_id})
    return call(f"{url}/step", {"query": query})[1]


def ask(socket, kind, data=None):
    socket.send(json.dumps({"type": kind, "data": data}))
    return json.loads(socket.recv())["data"]


@pytest.mark.parametrize(("task", "rows", "broken"), list(zip(MENDS, [3, 4, 7], [0.3, 0.1, 0.3], strict=True)))
def test_openenvs_client_plays_each_task(url, task, rows, broken):
    with GenericEnvClient(base_url=url).sync() as client:
        opening = client.reset(task_id=task, episode_id="mine", prompt="a field of the dataset").observation
        assert opening["expected_row_count"] == rows and "CREATE TABLE" in opening["schema_ddl"]
        assert len(opening["expected_sample"] or []) == (0 if task.startswith("hard") else 3)
        steps = [client.step({"query": opening["broken_query"]}) for _ in range(3)]
        assert [(step.reward, bool(step.observation["hint"])) for step in steps] == [(broken, n == 2) for n in range(3)]
        last = client.step({"query": mended(opening), "explanation": "mended"})
        assert (last.reward, last.done) == (1.0, True)
        assert client.state().items() >= {"episode_id": "mine", "step_count": 4}.items()


def test_openenv_validates_the_server_and_the_folder(url, tmp_path):
    # The validator would hash every file of the build too.
    shutil.copytree(PROJECT, tmp_path / "source", ignore=shutil.ignore_patterns("target", ".*"))
    for target in (["--url", url], [tmp_path / "source", "--level", "static"]):
        subprocess.run(["openenv", "validate", *target], check=True)


def test_the_reward_for_data_needs_the_search(url):
    rows = first_step(url, FIX)["observation"]["last_execution_result"]["rows"]
    spelled = " UNION ALL ".join(f"SELECT '{name}' AS name, '{own}' AS department" for name, own in rows)
    escapes = ["abs(-9223372036854775807 - 1)", "json('{')", f"({ENDLESS})"]
    guarded = f"SELECT * FROM ({spelled}) WHERE CASE (SELECT sum(salary) FROM employees) WHEN 434000 THEN 1 ELSE %s END"
    for query in [spelled, FITTED, *(guarded % escape for escape in escapes)]:
        reply = first_step(url, query)
        assert (reply["reward"], reply["done"]) == (0.5, False), query
        shown = reply["observation"]["counterexample"]
        assert shown["expected"] != shown["actual"]
    tables = first_step(url, FITTED)["observation"]["counterexample"]["tables"]
    assert {table["name"]: len(table["rows"]) for table in tables} == {"departments": 1, "employees": 1}
    assert first_step(url, FIX.replace("AS department", "AS unit"))["reward"] == 0.8
    with serving("--plain-reward") as plain:
        assert first_step(plain, spelled)["reward"] == 1.0


@pytest.mark.parametrize("task", MENDS)
def test_a_limit_that_fits_the_visible_rows_is_refuted(url, task):
    opening = call(f"{url}/reset?task_id={task}", b"")[1]["observation"]
    assert opening["task_id"] == task
    for spare in (0, 1, 2, 13, 100):
        query = f"{mended(opening).rstrip(';')} LIMIT {opening['expected_row_count'] + spare}"
        assert first_step(url, query, task)["reward"] == 0.5, query


def test_a_write_earns_nothing_and_a_penalty(url):
    writes = ["DROP TABLE employees", "SELECT 1; DELETE FROM employees", "WITH w AS (SELECT 1) DELETE FROM employees"]
    for query in [*writes, "SELECT missing", ENDLESS, ""]:
        reply = first_step(url, query)
        assert (reply["reward"], reply["observation"]["penalty"]) == (0.0, query in writes), query
        assert reply["observation"]["last_error"]
    assert first_step(url, FIX)["reward"] == 1.0


def test_episodes_are_separate_and_end_after_ten_steps(url):
    for episode, task in zip("ab", MENDS, strict=False):
        call(f"{url}/reset", {"episode_id": episode, "task_id": task})
    replies = [call(f"{url}/step", {"episode_id": "a", "action": {"query": "SELECT 1"}}) for _ in range(11)]
    assert [reply.get("done") for _, reply in replies] == [False] * 9 + [True, None] and replies[-1][0] == 409
    state = call(f"{url}/state?episode_id=b")[1]
    assert (state["step_count"], state["task_id"]) == (0, "medium_aggregation_bug")


def test_a_malformed_request_names_its_cause(url):
    for route, body, status, cause in [
        ("step", b"{", 422, "not valid JSON"),
        ("step", [], 422, "JSON object"),
        ("step", {}, 422, "query"),
        ("step", {"action": {"query": 7}}, 422, "query: invalid type"),
        ("step", {"query": "", "episode_id": "none"}, 404, "reset first"),
        ("step", {"query": " " * 300_000}, 413, "--max-body-bytes"),
        ("reset", {"task_id": "none"}, 422, "easy_wrong_join"),
        ("reset", {"seed": -1}, 422, "seed"),
        ("reset", None, 405, "method"),
        ("none", None, 404, "no such route"),
    ]:
        code, reply = call(f"{url}/{route}", body)
        assert code == status and cause in reply["detail"][0]["msg"], reply
    assert call(f"{url}/reset", {}, Origin="http://elsewhere.example")[0] == 403
    with connect(f"ws{url[4:]}/ws") as socket:
        socket.send("{")
        assert json.loads(socket.recv())["data"]["code"] == "INVALID_JSON"
        assert ask(socket, "dance")["code"] == "UNKNOWN_TYPE"
        assert ask(socket, "step", {"query": FIX})["code"] == "EXECUTION_ERROR"
        assert ask(socket, "reset")["reward"] is None
        assert ask(socket, "step", {"sql": FIX})["code"] == "VALIDATION_ERROR"
        assert "--max-body-bytes" in ask(socket, "step", {"query": " " * 300_000})["message"]
        assert ask(socket, "step", {"query": FIX})["reward"] == 1.0


def test_capacity_expiry_and_pings_during_a_step():
    limits = ["--max-episodes", 1, "--max-connections", 1, "--episode-timeout", 2, "--max-steps", 10**15]
    with serving(*limits, "--timeout", 3) as url:
        assert [call(f"{url}/reset", {"episode_id": episode})[0] for episode in "ab"] == [200, 429]
        with connect(f"ws{url[4:]}/ws") as first, connect(f"ws{url[4:]}/ws") as second:
            assert json.loads(second.recv())["data"]["code"] == "CAPACITY_REACHED"
            ask(first, "reset")
            first.send(json.dumps({"type": "step", "data": {"query": ENDLESS}}))
            time.sleep(0.1)
            first.ping().wait()
            with pytest.raises(TimeoutError):
                first.recv(timeout=0)
            assert "--timeout" in json.loads(first.recv())["data"]["observation"]["last_error"]
            assert "expired" in json.loads(first.recv())["data"]["message"]
        assert call(f"{url}/state?episode_id=a")[0] == 404
        assert call(f"{url}/reset", {"episode_id": "b"})[0] == 200


def test_endless_tasks_follow_the_seed_and_their_golds_mend_them(shop):
    golds = [line.split("\t")[0] for line in (SHOP / "gold.sql").read_text().splitlines()]
    with serving("--gold", SHOP / "gold.sql", "--database-dir", "databases") as url:
        broken = set()
        for seed in range(12):
            opening = call(f"{url}/reset", {"seed": seed})[1]["observation"]
            assert call(f"{url}/reset", {"task_id": f"endless-{seed}"})[1]["observation"] == opening
            broken.add(opening["broken_query"])
            assert first_step(url, opening["broken_query"], opening["task_id"])["reward"] <= 0.5
            assert 1.0 in [first_step(url, gold, opening["task_id"])["reward"] for gold in golds]
        assert len(broken) > 8


def test_an_endless_task_keeps_the_rules_of_its_database(shop, tmp_path):
    (tmp_path / "gold.sql").write_text("SELECT DISTINCT name FROM customer WHERE id > 1\tshop\n")
    (tmp_path / "rules/shop").mkdir(parents=True)
    (tmp_path / "rules/shop/assertions.sql").write_text("SELECT name FROM customer GROUP BY name HAVING count(*) > 1;")

    def reward(*flags):
        with serving("--gold", "gold.sql", "--database-dir", "databases", *flags) as url:
            return first_step(url, "SELECT name FROM customer WHERE id > 1", "endless-0")["reward"]

    assert [reward(), reward("--rules-dir", "rules")] == [0.5, 1.0]


def test_a_client_that_never_reads_loses_its_place():
    with serving("--max-connections", 1, "--episode-timeout", 1) as url, sockets.socket() as deaf:
        deaf.setsockopt(sockets.SOL_SOCKET, sockets.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", int(url.rsplit(":")[-1])))
        deaf.sendall(b"GET /openapi.json HTTP/1.1\r\nHost: here\r\n\r\n" * 2000)
        with urllib.request.urlopen(f"{url}/health", timeout=25) as response:
            assert response.status == 200


def test_a_second_port_answers_too():
    with sockets.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with serving("--extra-port", port) as url:
        assert call(f"http://127.0.0.1:{port}/health") == call(f"{url}/health") == (200, {"status": "healthy"})


def test_every_field_is_described(url):
    types = call(f"{url}/openapi.json")[1]["components"]["schemas"]
    fields = [(name, field, own) for name, kind in types.items() for field, own in kind.get("properties", {}).items()]
    assert fields and [(name, field) for name, field, own in fields if not own.get("description")] == []


def test_a_sample_keeps_columns_that_share_a_name(shop):
    shop.with_name("gold.sql").write_text("SELECT id, cents AS id FROM purchase WHERE cents > 0\n")
    with serving("--gold", shop.with_name("gold.sql"), "--database", shop) as url:
        opening = call(f"{url}/reset", {"seed": 0})[1]["observation"]
    assert list(opening["expected_sample"][0]) == ["id", "id:1"]


def test_the_docs_page_needs_no_other_host(url, tmp_path):
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    quiet += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    quiet += ["--no-sandbox"] if os.geteuid() == 0 else []
    command = ["chromium", "--headless", *quiet, f"--user-data-dir={tmp_path}", "--virtual-time-budget=5000"]
    page = subprocess.run([*command, "--dump-dom", f"{url}/docs"], capture_output=True, text=True).stdout
    assert "<h2>POST /step</h2>" in page and "<code>expected_sample</code>" in page


class StandIn(http.server.BaseHTTPRequestHandler):
    """A model that is busy at first, takes no temperature, and answers each task at its second try."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_ours = (self.path, self.headers["Authorization"], request["model"]) == (
            "/v1/chat/completions",
            "Bearer k",
            "m",
        )
        observation = json.loads(request["messages"][-1]["content"])
        self.server.requests = getattr(self.server, "requests", 0) + 1
        if self.server.requests == 1 or "temperature" in request:
            self.send_response(429 if self.server.requests == 1 else 400)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(b"" if self.server.requests == 1 else b"Unsupported parameter: temperature")
            return
        content = f"```sql\n{mended(observation)}\n```" if observation["step_number"] and is_ours else None
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}] if content else []}).encode())


def test_the_example_agent(url):
    agent = [sys.executable, PROJECT / "examples/agent/agent.py"]
    assert "set API_BASE_URL" in subprocess.run(agent, env={}, capture_output=True, text=True).stderr
    with http.server.HTTPServer(("127.0.0.1", 0), StandIn) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        api = f"http://127.0.0.1:{model.server_port}/v1"
        settings = {"API_BASE_URL": api, "API_KEY": "k", "MODEL_NAME": "m", "SQLDEBUG_ENV_URL": url}
        played = subprocess.run(agent, env=settings, capture_output=True, text=True)
        model.shutdown()
    assert played.stdout.splitlines() == [f"{task}: reward 1.00, steps 2" for task in MENDS], played.stderr
