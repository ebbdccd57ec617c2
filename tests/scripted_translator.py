"""A translator for the tests. Its argument is a JSON file that maps words of a query to the answer, or to a misdeed."""

import json
import sys
import time
from pathlib import Path

answers = json.loads(Path(sys.argv[1]).read_text())
for line in sys.stdin:
    request = json.loads(line)
    assert request["schema"]["rider"]["age"] == "INTEGER"
    answer = next(answer for words, answer in answers.items() if words in request["sql"])
    if answer == "crash":
        sys.exit("last words")
    if answer == "hang":
        time.sleep(600)
    if answer == "rubbish":
        print("Loading...")
    print(json.dumps({"id": request["id"], "error" if answer == "refuse" else "sql": answer}), flush=True)
