import os
import signal
import sys

import pytest
import ray
from conftest import PROJECT, SHOP, untimed

import isitright


@pytest.fixture(scope="module", autouse=True)
def cluster():
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init("local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    yield
    ray.shutdown()


def test_a_suite_equals_a_plain_run_though_a_worker_is_killed(shop, tmp_path):
    driver, marker = os.getpid(), str(tmp_path / "killed")

    def kill_one_worker(_tables):
        if os.getpid() != driver and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)

    for name, how in [("plain", {}), ("spread", {"ray": True, "shards": 3})]:
        isitright.suite(SHOP / "cases.jsonl", database=shop, validator=kill_one_worker, output_dir=name, **how)
    assert os.path.exists(marker)
    assert untimed(tmp_path / "spread") == untimed(tmp_path / "plain") != {}


def test_a_round_trip_equals_a_plain_run(shop, tmp_path):
    adapter = f"{sys.executable} {PROJECT / 'examples/pipes/sqlglot_adapter.py'}"
    for name, how in [("plain", {}), ("spread", {"ray": True, "shards": 3})]:
        trip = isitright.roundtrip(SHOP / "gold.sql", database=shop, transpiler=adapter, output_dir=name, **how)
        assert "MISMATCH" in [record.outcome for record in trip.records] or "KNOWN_ISSUE" in str(trip.records)
    assert untimed(tmp_path / "spread") == untimed(tmp_path / "plain") != {}
