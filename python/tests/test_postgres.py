import os
import pickle

import pytest
from conftest import PROJECT

import isitright
from isitright.rewards import Reward

CLINIC = PROJECT / "examples/postgres/clinic.sql"
GOLD = "SELECT id FROM visit WHERE urgency >= 'soon'"
WRONG = "SELECT id FROM visit WHERE urgency::text >= 'soon'"


def test_a_check_names_its_engine_and_replays(tmp_path):
    report = isitright.check(
        schema=CLINIC, engine="postgres", settings={"TimeZone": "Asia/Tokyo"}, reference_sql=GOLD, candidate_sql=WRONG
    )
    assert report.status == "COUNTEREXAMPLE_FOUND"
    assert (report.engine.name, report.engine.settings["TimeZone"]) == ("postgres", "Asia/Tokyo")
    report.write_to(tmp_path)
    assert isitright.replay(tmp_path / "case_report.json").mismatches == []


def test_a_suite_takes_each_cases_engine():
    report = isitright.suite(PROJECT / "examples/postgres/cases.jsonl", schema=CLINIC)
    assert [case.status for case in report.cases].count("COUNTEREXAMPLE_FOUND") == 3


def test_a_checker_survives_a_fork_and_a_pickle():
    checker = isitright.Checker(schema=CLINIC, engine="postgresql")
    if (child := os.fork()) == 0:
        os._exit(checker.check(GOLD, WRONG).status != "COUNTEREXAMPLE_FOUND")
    assert os.waitpid(child, 0)[1] == 0
    for own in (checker, pickle.loads(pickle.dumps(checker))):
        assert own.check(GOLD, WRONG).status == "COUNTEREXAMPLE_FOUND"


def test_a_reward():
    reward = Reward(schema=CLINIC, engine="postgres", refuted=0.25)
    answers = [f"```postgresql\n{GOLD}\n```", WRONG, "SELECT id FROM visit", "SELECT pg_sleep(600)"]
    assert reward(completions=answers, gold_sql=[GOLD] * 4) == [1.0, 0.25, 0.0, 0.0]


def test_a_url_is_no_path_and_its_password_stays_out_of_errors(tmp_path):
    with pytest.raises(ValueError, match="postgres://") as raised:
        isitright.Checker(f"postgres://ann:hunter2@/shop?host={tmp_path}")
    assert "hunter2" not in str(raised.value)


def test_pipes_stay_on_sqlite():
    with pytest.raises(ValueError, match="only on SQLite"):
        isitright.Checker(schema=CLINIC, engine="postgres").pipe_from_sql(GOLD)
