#!/usr/bin/env python3
"""Kill flow with SIGKILL at random moments of a run of shell, load and sql steps at -j 2, and check what it leaves.

Each round gives the source a new generation, which every output repeats in every row. After a kill, each output
must be one whole generation, no older than before the round, once flow has cleared up; a step that flow calls
fresh must have the newest; and a plain run must then bring all of them up to date.
"""
import argparse
import collections
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from measure import print_table

ROWS = 6000
GOFILE = """
copy.csv <- source.csv
  head -n 3000 $INPUT > $OUTPUT
  sleep 0.01
  tail -n +3001 $INPUT >> $OUTPUT
left.csv, right.csv <- source.csv [backup:move]
  cat $INPUT > $OUTPUT0
  sleep 0.01
  cat $INPUT > $OUTPUT1
db:loaded <- copy.csv [load key:id]
db:kept <- right.csv [load mode:upsert key:id]
db:queried <- db:loaded [sql]
  SELECT id, generation FROM loaded
exported.csv <- db:queried [sql]
parts/*.csv <- exported.csv
  head -n 3001 $INPUT > parts/a.csv
  (head -n 1 $INPUT; tail -n +3002 $INPUT) > parts/b.csv
joined.csv <- parts/*.csv [load]
"""
OUTPUTS = ["copy.csv", "left.csv", "right.csv", "db:loaded", "db:kept", "db:queried", "exported.csv", "parts/*.csv", "joined.csv"]


def generation(folder: Path, output: str) -> int | None:
    """The one generation that an output holds in all its rows, or None if it is not whole."""
    if output.startswith("db:"):
        with closing(sqlite3.connect(folder / "flow.db")) as db:
            rows = [(str(i), str(g)) for i, g in db.execute(f"SELECT id, generation FROM {output[3:]} ORDER BY id")]
    else:
        rows = [tuple(line.split(",")) for path in sorted(folder.glob(output)) for line in path.read_text().splitlines()[1:]]
    whole = len(rows) == ROWS and all(row == (str(i), rows[0][1]) for i, row in enumerate(rows))
    return int(rows[0][1]) if whole else None


class Soak:
    def __init__(self, flow: str, folder: Path, seed: int) -> None:
        self.flow, self.folder, self.random = flow, folder, random.Random(seed)
        self.newest = 0
        self.hits: collections.Counter[str] = collections.Counter()
        (folder / "Gofile").write_text(GOFILE)
        self.edit()
        self.run()
        self.edit()
        start = time.perf_counter()
        self.run()
        self.length = time.perf_counter() - start

    def edit(self) -> None:
        self.newest += 1
        (self.folder / "source.csv").write_text("id,generation\n" + "".join(f"{i},{self.newest}\n" for i in range(ROWS)))

    def run(self, *args: str, statuses: tuple[int, ...] = (0,)) -> str:
        result = subprocess.run([self.flow, "-j2", *args], cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
        self.require(result.returncode in statuses, f"flow {' '.join(args)} ended with {result.returncode}: {result.stderr}")
        return result.stdout

    def require(self, holds: bool, fault: str) -> None:
        if not holds:
            sys.exit(f"generation {self.newest}: {fault}")

    def kill_one_run(self) -> bool:
        process = subprocess.Popen([self.flow, "-j2", "--json"], cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        time.sleep(self.random.uniform(0, self.length))
        os.kill(process.pid, signal.SIGKILL)
        events = [json.loads(line) for line in process.communicate()[0].splitlines() if line.endswith("}")]
        if process.returncode != -signal.SIGKILL:
            return False
        running = {e["step"] for e in events if e["event"] == "started"} - {e["step"] for e in events if e["event"] == "done"}
        kinds = {"db:loaded": "load", "db:kept": "load", "joined.csv": "load", "db:queried": "sql", "exported.csv": "sql"}
        self.hits.update({kinds.get(step, "shell") for step in running} or {"between steps"})
        return True

    def round(self) -> int:
        """Returns how many kills hit a live flow: a second may come while it clears up after the first."""
        self.edit()
        kills = sum(self.kill_one_run() for _ in range(self.random.choice([1, 1, 2])))
        for step in json.loads(self.run("--status", "--json", statuses=(0, 3)))["steps"]:
            if step["state"] == "fresh":
                self.require(generation(self.folder, step["name"]) == self.newest, f"{step['name']} is trusted, and is not up to date")
        # With no step selected, a run only clears up.
        self.run("...", "-...")
        for output in OUTPUTS:
            self.require(generation(self.folder, output) in (self.newest - 1, self.newest), f"{output} is lost or half-written")
        self.run()
        for output in OUTPUTS:
            self.require(generation(self.folder, output) == self.newest, f"{output} is not up to date after a whole run")
        self.require(not list(self.folder.glob("**/.flow-partial-*")), "a scratch file is left among the outputs")
        return kills


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", type=Path, help="the built binary")
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        soak, kills = Soak(str(args.flow.resolve()), Path(name), args.seed), 0
        while kills < args.kills:
            kills += soak.round()
    print_table([f"{kills} kills, and every check held", "kills"], [[kind if " " in kind else f"in a {kind} step", str(n)] for kind, n in soak.hits.most_common()])


if __name__ == "__main__":
    main()
