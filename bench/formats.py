#!/usr/bin/env python3
"""Time each format at two sizes, and print Markdown tables.

A target is written from a CSV file. A source is that result, loaded into SQLite; DuckDB loads it into its own
file where it can without an extension. Growth is the CPU time for a row at the large size over that at the small: 1 is linear.
"""
import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

GENERATOR = Path(__file__).resolve().parents[2] / "shared" / "bench" / "orders.py"
SOURCES = ["jsonl", "json", "xml", "yaml", "xlsx", "parquet"]
TARGETS = [*SOURCES, "md", "html"]
DUCKDB = ["jsonl", "json", "parquet"]
SHEET_ROWS = 1_048_575


@dataclass
class Cost:
    seconds: float
    cpu: float
    megabytes: float


def measure(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def run_format(flow: str, csv: Path, rows: int, extension: str) -> dict[str, Cost]:
    costs: dict[str, Cost] = {}
    with tempfile.TemporaryDirectory(dir=csv.parent) as name:
        folder, file = Path(name), f"out.{extension}"
        (folder / "orders.csv").symlink_to(csv)
        (folder / "Gofile").write_text(f"{file} <- orders.csv [load]\n")
        costs["write"] = measure([flow, "-q"], folder)
        if extension in SOURCES:
            (folder / "Gofile").write_text(f"db:orders <- {file} [load]\n")
            costs["load"] = measure([flow, "-q"], folder)
            if (found := int(subprocess.check_output(["sqlite3", "flow.db", "SELECT count(*) FROM orders"], cwd=folder))) != rows:
                sys.exit(f"{file} gave {found} rows of {rows}")
        if extension in DUCKDB and shutil.which("duckdb"):
            costs["peer write"] = measure(["duckdb", "-c", f"COPY (FROM 'orders.csv') TO 'peer.{extension}'"], folder)
            costs["peer load"] = measure(["duckdb", "o.duckdb", f"CREATE TABLE orders AS FROM '{file}'"], folder)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", type=Path, help="the built binary")
    parser.add_argument("--rows", type=int, default=50_000, help="the small size; the large is ten times that")
    parser.add_argument("--formats", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--generator", type=Path, default=GENERATOR, help="prints a CSV file of as many rows as its argument says")
    args = parser.parse_args()
    if not args.generator.exists():
        sys.exit(f"{args.generator} is missing; name another with --generator")
    flow, few, many = str(args.flow.resolve()), args.rows, 10 * args.rows
    with tempfile.TemporaryDirectory() as name:
        small, large = Path(name) / "small.csv", Path(name) / "large.csv"
        with small.open("wb") as out:
            subprocess.run([sys.executable, args.generator, str(few)], stdout=out, check=True)
        with small.open("rb") as rows, large.open("wb") as out:
            header = out.write(rows.readline())
            for _ in range(10):
                rows.seek(header)
                shutil.copyfileobj(rows, out)
        results = {
            extension: (run_format(flow, small, few, extension), run_format(flow, large, many, extension))
            for extension in args.formats
            if extension != "xlsx" or many <= SHEET_ROWS
        }
    for job in ["load", "write"]:
        print(f"| {job} | time, {few:,} rows | time, {many:,} rows | growth | peak memory, {few:,} | peak memory, {many:,} | time / DuckDB | memory / DuckDB |")
        print("|---" * 8 + "|")
        for extension, (at_small, at_large) in results.items():
            if job not in at_large:
                continue
            a, b, peer = at_small[job], at_large[job], at_large.get(f"peer {job}")
            ratios = f"{b.seconds / peer.seconds:.2f} | {b.megabytes / peer.megabytes:.2f}" if peer else " | "
            print(f"| {extension} | {a.seconds:.2f} s | {b.seconds:.2f} s | {b.cpu / a.cpu / 10:.2f} | {a.megabytes:.0f} MB | {b.megabytes:.0f} MB | {ratios} |")
        print()


if __name__ == "__main__":
    main()
