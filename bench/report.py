#!/usr/bin/env python3
"""report.py FLOW: time --report and --graph beside peers, and print the ratios as a Markdown table.

The peers are Graphviz's dot, which lays out the same graph, and `flow --status`, which plans the same
workflow and opens no artifact. A profile of a large file is set against one of a file a tenth its size.
"""
import pathlib
import random
import shutil
import sys
import tempfile

from measure import Cost, in_turns, measure

HEADER = "id,placed,region,amount,note\n"


def median(folder: pathlib.Path, command: list[str], rounds: int = 3, uncached: bool = False) -> Cost:
    def once() -> Cost:
        for cache in folder.glob(".flow/workflows/*/previews.json") if uncached else ():
            cache.unlink()
        return measure(command, folder)

    return in_turns({"": once}, rounds)[""]


def orders(rows: int) -> str:
    rng = random.Random(1)
    return "".join(
        f"{i},2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02},{rng.choice(['north', 'south', 'west'])},{rng.random() * 500:.2f},note {i % 977}\n"
        for i in range(rows)
    )


def write_workflow(folder: pathlib.Path, steps: int) -> None:
    """Half the steps read a source and the others two of their outputs. No pattern folds them, and each artifact is a table of 100 rows."""
    half, table = steps // 2, HEADER + orders(100)
    recipes = [(f"mid/{i}.csv", f"raw/{i}.csv") for i in range(half)]
    recipes += [(f"out/{i}.csv", f"mid/{i}.csv, mid/{(i + 1) % half}.csv") for i in range(half)]
    for part in ("raw", "mid", "out"):
        (folder / part).mkdir(parents=True)
        for i in range(half):
            (folder / part / f"{i}.csv").write_text(table)
    (folder / "Gofile").write_text("".join(f"{output} <- {inputs}\n  cp $INPUT $OUTPUT\n\n" for output, inputs in recipes))


def row(what: str, ours: Cost, peer: str, theirs: Cost) -> None:
    ratios = f"{ours.seconds / theirs.seconds:.2f} | {ours.cpu / theirs.cpu:.2f}"
    print(f"| {what} | {ours.seconds:.3f} s | {ours.cpu:.3f} s | {peer} | {theirs.seconds:.3f} s | {ratios} |", flush=True)


def many_steps(flow: str, folder: pathlib.Path, steps: int) -> None:
    write_workflow(folder, steps)
    median(folder, [flow, "--auto"], rounds=1)
    status = median(folder, [flow, "--status"])
    first = median(folder, [flow, "--report=report.html"], rounds=3 if steps <= 1000 else 1, uncached=True)
    megabytes = (folder / "report.html").stat().st_size / 1e6
    row(f"first report, {steps:,} steps ({megabytes:.1f} MB)", first, "flow --status", status)
    row(f"later report, {steps:,} steps", median(folder, [flow, "--report=report.html"]), "first report", first)
    if steps <= 1000 and shutil.which("dot"):
        median(folder, [flow, "--graph=dot"], rounds=1)
        dot = median(folder, ["dot", "-Tsvg", "flow.dot"], rounds=1)
        row(f"--graph=svg, {steps:,} steps", median(folder, [flow, "--graph=svg"]), "dot -Tsvg", dot)


def large_file(flow: str, folder: pathlib.Path) -> None:
    folder.mkdir()
    (folder / "Gofile").write_text("copy.csv <- orders.csv\n  cp $INPUT $OUTPUT\n")
    block, firsts = orders(100_000), []
    for blocks in (10, 100):
        with (folder / "orders.csv").open("w") as file:
            file.writelines([HEADER] + [block] * blocks)
        firsts.append(median(folder, [flow, "--report=report.html"], uncached=True))
    row("first report, a file of 10,000,000 rows", firsts[1], "1,000,000 rows", firsts[0])
    row("later report, the same file", median(folder, [flow, "--report=report.html"]), "first report", firsts[1])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    flow = str(pathlib.Path(sys.argv[1]).resolve())
    print("| work | time | CPU time | against | its time | ratio | ratio of CPU time |\n|---|--:|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for steps in (1000, 10_000):
            many_steps(flow, pathlib.Path(scratch, str(steps)), steps)
        large_file(flow, pathlib.Path(scratch, "large"))


if __name__ == "__main__":
    main()
