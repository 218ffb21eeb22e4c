#!/usr/bin/env python3
"""live.py FLOW: time a run on a pseudo-terminal with the live display and without, and print the ratios as a Markdown table.

NO_COLOR=1 gives the run without. The two take turns, so that a change in the machine's load falls on both.
"""
import fcntl
import os
import pathlib
import pty
import shutil
import statistics
import struct
import sys
import tempfile
import termios
import time

ROUNDS = 7
MANY_STEPS = "%for n in 1..1000\nout/$[n] <- source\n  cat $INPUT > $OUTPUT\n%end\n"
WORKLOADS = [
    ("1,000 small steps, `-j 2`", MANY_STEPS, 2),
    ("1,000 small steps, `-j 1`", MANY_STEPS, 1),
    ("a step that prints 500,000 lines", "out/a <- source\n  seq 500000; touch $OUTPUT\n", 1),
]


def run_on_terminal(flow: str, folder: pathlib.Path, jobs: int, live: bool) -> tuple[float, float]:
    """Returns the seconds that a full build took, by the clock and of CPU."""
    for made in ("out", ".flow"):
        shutil.rmtree(folder / made, ignore_errors=True)
    start = time.perf_counter()
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(folder)
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 100, 0, 0))
        os.execve(flow, [flow, "-a", "-j", str(jobs)], os.environ | {"TERM": "xterm", "NO_COLOR": "" if live else "1"})
    shown = bytearray()
    try:
        while chunk := os.read(terminal, 1 << 16):
            shown += chunk
    except OSError:  # Linux's way of saying that the other end has closed.
        pass
    _, status, usage = os.wait4(pid, 0)
    seconds = time.perf_counter() - start
    os.close(terminal)
    if status != 0 or ("─".encode() in shown) != live:
        sys.exit(f"the run failed, or its display was not the one asked for:\n{shown[-500:].decode(errors='replace')}")
    return seconds, usage.ru_utime + usage.ru_stime


def main() -> None:
    flow = os.path.abspath(sys.argv[1])
    print("| workload | plain | live / plain | CPU, live / plain |\n|---|---|---|---|")
    for name, gofile, jobs in WORKLOADS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = pathlib.Path(scratch)
            (folder / "Gofile").write_text(gofile)
            (folder / "source").write_text("1\n")
            rounds = []
            for turn in range(ROUNDS):
                costs = {live: run_on_terminal(flow, folder, jobs, live) for live in (turn % 2 == 0, turn % 2 == 1)}
                rounds.append((costs[False][0], costs[True][0] / costs[False][0], costs[True][1] / costs[False][1]))
            plain, wall, cpu = map(statistics.median, zip(*rounds))
            print(f"| {name} | {plain:.2f} s | {wall:.2f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    main()
