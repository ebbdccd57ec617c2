"""`python benches/rewards.py DATA`: the reward on the Spider pairs, one call at a time."""

import json
import statistics
import sys
import time
from pathlib import Path

from isitright.rewards import Reward


def main(data: Path) -> None:
    pairs = [json.loads(line) for line in (data / "pairs/spider.jsonl").read_text().splitlines()]
    reward, times = Reward(database_dir=data / "spider/database"), []
    # A repeated pair would be timed from the cache.
    for pair in {(own["db_id"], own["reference_sql"], own["candidate_sql"]): own for own in pairs}.values():
        start = time.perf_counter()
        reward.score(pair["candidate_sql"], pair["reference_sql"], db_id=pair["db_id"])
        times.append(1000 * (time.perf_counter() - start))

    def short(side: str, among: list[dict[str, str]]) -> str:
        scores = [reward.score(own[side], own["reference_sql"], db_id=own["db_id"]) for own in among]
        losses = sum(score is not None and score < 1 for score in scores)
        return f"{losses} of {len(scores)}, {scores.count(None)} unscored"

    print(
        "known differences that lose credit:",
        short("candidate_sql", [own for own in pairs if own.get("known_to_differ")]),
    )
    print("other pairs that do:", short("candidate_sql", [own for own in pairs if not own.get("known_to_differ")]))
    print("golds that do against themselves:", short("reference_sql", pairs))
    print(
        f"a call: median {statistics.median(times):.1f} ms, mean {statistics.mean(times):.1f}, slowest {max(times):.0f}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
