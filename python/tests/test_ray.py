import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest
import ray
from conftest import PROJECT, SHOP, untimed

import isitright
from isitright._local_ray import local_cluster


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with local_cluster(num_cpus=2):
        yield


def test_the_cluster_stays_on_loopback_and_out_of_the_home_folder():
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    started = [child for child in psutil.Process().children() if "ray" in " ".join(child.cmdline())]
    homes = {Path(child.environ()["HOME"]) for child in started}
    assert homes and Path.home() not in homes
    # Without this file, Ray asks the cloud providers' metadata addresses where it runs.
    assert all((home / "ray_bootstrap_config.yaml").exists() for home in homes)
    assert ray.get(ray.remote(lambda: Path.home()).remote()) == Path.home()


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


def test_only_shards_still_at_work_are_cancelled(shop, monkeypatch):
    cancelled, cancel = [], ray.cancel
    monkeypatch.setattr(ray, "cancel", lambda shard: (cancelled.append(shard), cancel(shard)))
    isitright.suite(SHOP / "cases.jsonl", database=shop, ray=True, shards=2)
    assert cancelled == []

    def fail_or_linger(_native, job, _rules):
        while job["shard"]["number"] == 2:
            time.sleep(0.1)
        raise ValueError("the first shard fails")

    monkeypatch.setattr("isitright._jobs._run_shard", fail_or_linger)
    with pytest.raises(ValueError, match="the first shard fails"):
        isitright.suite(SHOP / "cases.jsonl", database=shop, ray=True, shards=2)
    [shard] = cancelled
    with pytest.raises(ray.exceptions.TaskCancelledError):
        ray.get(shard)


def test_the_address_in_the_environment_is_taken(shop, monkeypatch):
    def refuse(address):
        raise ConnectionError(address)

    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", refuse)
    with pytest.raises(ConnectionError, match=r"127\.0\.0\.1:1"):
        isitright.suite(SHOP / "cases.jsonl", database=shop, ray=True)
