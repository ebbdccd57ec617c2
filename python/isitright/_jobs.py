"""Suites and round trips, here or on a Ray cluster."""

import contextlib
import json
import os
from collections.abc import Callable, Sequence
from typing import Any, Unpack

from . import _native
from ._inputs import (
    Options,
    PathLike,
    Place,
    PortOptions,
    Rules,
    native_rules,
    path_of,
    place_of,
    rule_files,
    settings_of,
    take_port,
)
from ._local_ray import local_cluster
from ._locks import unlocked
from ._reports import RoundTrip, RoundTripRecord, SuiteReport

SHARDS_A_CORE = 4
# Shards that fail for one cause, such as a bad file, all end within this time of each other.
SETTLING_SECONDS = 2


def _run_shard(native: str, job: dict[str, Any], rules: Rules) -> str:
    run: Callable[[str, _native.Rules], str] = getattr(_native, native)
    return run(json.dumps(job), native_rules(rules))


def _run_on_ray(native: str, job: dict[str, Any], rules: Rules, address: str | None, shards: int | None) -> list[str]:
    try:
        import ray
    except ImportError as error:
        raise ImportError("this needs Ray: pip install 'isitright[ray]'") from error

    if shards is not None and shards < 1:
        raise ValueError("shards: it must be at least 1")
    address = address or os.environ.get("RAY_ADDRESS")
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized() and address and address != "local":
            ray.init(address)
            stack.callback(ray.shutdown)
        elif not ray.is_initialized():
            stack.enter_context(local_cluster())
        count = shards or SHARDS_A_CORE * max(1, int(ray.cluster_resources().get("CPU", 1)))
        # A shard writes nothing, so one whose worker dies is simply run again.
        task = ray.remote(_run_shard)
        pending = []
        try:
            for number in range(1, count + 1):
                own = job | {"jobs": job["jobs"] or 1, "shard": {"number": number, "count": count}}
                pending.append(task.options(num_cpus=own["jobs"], max_retries=5).remote(native, own, rules))
            return list(ray.get(pending))
        except BaseException:
            # Ray ends this whole process if a task is cancelled just as it finishes, so only those still at work are.
            _, unfinished = ray.wait(pending, num_returns=len(pending), timeout=SETTLING_SECONDS)
            for shard in unfinished:
                ray.cancel(shard)
            raise


def _run(
    native: str, job: dict[str, Any], place: Place, options: Options, ray: bool | str, shards: int | None
) -> list[str]:
    job = job | {"place": place, "options": settings_of(options)}
    if not ray:
        with unlocked(place) as own:
            return [_run_shard(native, job | {"place": own}, options)]
    constraints, assertions = rule_files(options)
    rules = Rules(
        constraints=constraints or options.get("constraints"),
        assertions=assertions or options.get("assertions"),
        validator=options.get("validator"),
    )
    return _run_on_ray(native, job, rules, None if ray is True else ray, shards)


def suite(
    cases: PathLike | None = None,
    *,
    gold: PathLike | None = None,
    predictions: PathLike | Sequence[PathLike] | None = None,
    gold_format: str | None = None,
    predictions_format: str | None = None,
    missing_as_wrong: bool = False,
    database: PathLike | None = None,
    schema: PathLike | None = None,
    database_dir: PathLike | None = None,
    rules_dir: PathLike | None = None,
    bank: PathLike | None = None,
    output_dir: PathLike | None = None,
    jobs: int | None = None,
    ray: bool | str = False,
    shards: int | None = None,
    **options: Unpack[PortOptions],
) -> SuiteReport:
    """Checks every pair in a cases file, or a benchmark's predictions against its gold file.

    `ray` is `True` for the cluster in use or in `RAY_ADDRESS`, or else a new local one.
    Or it is a cluster's address. Each of its
    machines needs this package, and the files under the same paths.
    """
    listing = cases if gold is None else gold
    if listing is None or (gold is None) != (predictions is None) or (cases is not None and gold is not None):
        raise TypeError("give cases, or else gold and predictions")
    listed = [predictions] if isinstance(predictions, str | os.PathLike) else predictions
    answers = None if listed is None else [path_of(file) for file in listed]
    job = {"listing": path_of(listing), "predictions": answers, "bank": bank and path_of(bank), "jobs": jobs}
    job["rules_dir"] = rules_dir and path_of(rules_dir)
    place, port = place_of(database, schema, database_dir), take_port(options)
    reading = dict(gold_format=gold_format, predictions_format=predictions_format, missing_as_wrong=missing_as_wrong)
    parts = _run("run_suite", job | {"port": port, "reading": reading}, place, options, ray, shards)
    source = None if place == "none" else place.get("file", place.get("script_file"))
    ported = None if port["place"] == "none" else port["place"].get("script_file")
    inputs = [file for file in [path_of(listing), source, ported, *(answers or []), *rule_files(options)] if file]
    report = SuiteReport(_native.merge_suites(parts) if ray else parts[0], inputs)
    if output_dir is not None:
        report.write_to(output_dir)
    return report


def roundtrip(
    dataset: PathLike,
    *,
    gold_format: str | None = None,
    database: PathLike | None = None,
    schema: PathLike | None = None,
    database_dir: PathLike | None = None,
    rules_dir: PathLike | None = None,
    decompiler: str | None = None,
    transpiler: str | None = None,
    output_dir: PathLike | None = None,
    jobs: int | None = None,
    ray: bool | str = False,
    shards: int | None = None,
    **options: Unpack[Options],
) -> RoundTrip:
    """Takes a dataset's queries to pipe SQL and back, and searches for what changed. `ray` is as for `suite`."""
    place = place_of(database, schema, database_dir)
    if place == "none":
        raise TypeError("give a database, a schema or a database_dir")
    job = {"listing": path_of(dataset), "decompiler": decompiler, "transpiler": transpiler, "jobs": jobs}
    job["rules_dir"] = None if rules_dir is None else path_of(rules_dir)
    options.setdefault("ordering", "reference")
    parts = _run("run_roundtrip", job | {"reading": {"gold_format": gold_format}}, place, options, ray, shards)
    records, folder, regressed = _native.write_roundtrip(parts, None if output_dir is None else path_of(output_dir))
    return RoundTrip([RoundTripRecord(record) for record in json.loads(records)], folder, regressed)
