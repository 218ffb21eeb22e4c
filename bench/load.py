#!/usr/bin/env python3
"""Time [load] into SQLite beside `sqlite3 .import` and DuckDB, and print a Markdown table.

Each run starts with no database. The tools take turns, so that a busy machine slows them alike.
"""
import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

GENERATOR = Path(__file__).resolve().parents[2] / "shared" / "bench" / "orders.py"


@dataclass
class Contender:
    name: str
    command: list[str]
    # The program and the file with which the rows are counted afterwards.
    reader: str
    database: str
    workflow: str = ""
    seconds: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)
    megabytes: float = 0

    def run(self, csv: Path, rows: int) -> None:
        with tempfile.TemporaryDirectory(dir=csv.parent) as name:
            folder = Path(name)
            (folder / "orders.csv").symlink_to(csv)
            (folder / "Gofile").write_text(self.workflow)
            start = time.perf_counter()
            process = subprocess.Popen(self.command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            self.seconds.append(time.perf_counter() - start)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                sys.exit(f"{self.name} failed")
            self.cpu.append(usage.ru_utime + usage.ru_stime)
            self.megabytes = max(self.megabytes, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
            count = [self.reader, "-csv", "-noheader", self.database, "SELECT count(*) FROM orders"]
            if (found := int(subprocess.check_output(count, cwd=folder))) != rows:
                sys.exit(f"{self.name} loaded {found} rows of {rows}")


def loader(flow: str, options: str = "") -> Contender:
    return Contender(f"flow `[load{options}]`", [flow], "sqlite3", "flow.db", f"db:orders <- orders.csv [load{options}]\n")


def peers() -> list[Contender]:
    found = [Contender("`sqlite3 .import`", ["sqlite3", "o.db", ".import --csv orders.csv orders"], "sqlite3", "o.db")]
    if shutil.which("duckdb"):
        load = "CREATE TABLE orders AS SELECT * FROM read_csv('orders.csv')"
        found.append(Contender("DuckDB", ["duckdb", "o.duckdb", load], "duckdb", "o.duckdb"))
    else:
        print("duckdb is not on the PATH, so it is left out", file=sys.stderr)
    return found


def compare(ours: list[Contender], csv: Path, rows: int, runs: int) -> None:
    theirs = peers()
    for _ in range(runs):
        for contender in ours + theirs:
            contender.run(csv, rows)
    heads = ["time", "CPU", "peak memory"] + [f"time / {peer.name}" for peer in theirs]
    print(f"| {rows:,} rows, {csv.stat().st_size / 1e6:.0f} MB, median of {runs} | {' | '.join(heads)} |")
    print("|---" * (len(heads) + 1) + "|")
    for contender in ours + theirs:
        seconds = statistics.median(contender.seconds)
        cells = [f"{seconds:.2f} s", f"{statistics.median(contender.cpu):.2f} s", f"{contender.megabytes:.0f} MB"]
        cells += [f"{seconds / statistics.median(peer.seconds):.2f}" for peer in theirs]
        print(f"| {contender.name} | {' | '.join(cells)} |")
    print(flush=True)


def repeat_rows(source: Path, target: Path, times: int) -> None:
    with source.open("rb") as rows, target.open("wb") as out:
        header = rows.readline()
        out.write(header)
        for _ in range(times):
            rows.seek(len(header))
            shutil.copyfileobj(rows, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", type=Path, help="the built binary")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--large", action="store_true", help="also load the rows ten times over, once")
    parser.add_argument("--generator", type=Path, default=GENERATOR, help="prints a CSV file of as many rows as its argument says")
    args = parser.parse_args()
    if not args.generator.exists():
        sys.exit(f"{args.generator} is missing; name another with --generator")
    flow = str(args.flow.resolve())
    with tempfile.TemporaryDirectory() as name:
        csv = Path(name) / "orders.csv"
        with csv.open("wb") as out:
            subprocess.run([sys.executable, args.generator, str(args.rows)], stdout=out, check=True)
        compare([loader(flow), loader(flow, " key:order_id")], csv, args.rows, args.runs)
        if args.large:
            large = csv.with_name("large.csv")
            repeat_rows(csv, large, 10)
            compare([loader(flow)], large, args.rows * 10, 1)


if __name__ == "__main__":
    main()
