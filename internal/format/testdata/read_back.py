"""read_back.py DIR: reads each file with a reader that is not flow's, and compares it with NAME.want."""
import datetime as dt
import html.parser
import json
import pathlib
import re
import subprocess
import sys
import xml.etree.ElementTree as xml

import markdown_it
import openpyxl
import yaml


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.rows, self.inside = [], False
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        if self.inside:
            assert tag == "br", f"a cell became the markup <{tag}>"
            self.handle_data("\n")
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside = False

    def handle_data(self, text):
        if self.inside:
            self.rows[-1][-1] += text


def records(items):
    return [list(items[0])] + [list(item.values()) for item in items]


def sheet_cell(cell):
    assert cell.data_type != "f", f"{cell.value} became a formula"
    if isinstance(cell.value, str):  # openpyxl leaves the escapes of inline strings
        return re.sub("_x([0-9A-F]{4})_", lambda match: chr(int(match[1], 16)), cell.value)
    return "" if cell.value is None and cell.number_format == "@" else cell.value


def parquet(path, want):
    def query(sql):
        return subprocess.run(["duckdb", "-noheader", "-list", "-c", sql], check=True, capture_output=True, text=True).stdout.split("\n")[:-1]

    types = {"integer": "BIGINT", "real": "DOUBLE", "text": "VARCHAR"}
    described = [line.split("|")[:2] for line in query(f"FROM (DESCRIBE FROM '{path}')")]
    assert [t for _, t in described] == [types.get(t, t.upper()) for t in want["Types"]], described
    cells = ", ".join(f'lower(hex("{name}"))' if t == "BLOB" else f'"{name}"' for name, t in described)
    return [[name for name, _ in described]] + [json.loads(line) for line in query(f"SELECT json_array({cells}) FROM '{path}'")]


def read(path, want):
    if path.suffix == ".xlsx":
        return [[sheet_cell(cell) for cell in row] for row in openpyxl.load_workbook(path).active.rows]
    if path.suffix == ".parquet":
        return parquet(path, want)
    text = path.read_bytes().decode()
    if path.suffix == ".json":
        return records(json.loads(text))
    if path.suffix == ".jsonl":
        return records([json.loads(line) for line in text.split("\n")[:-1]])
    if path.suffix == ".yaml":
        return records(yaml.safe_load(text))
    if path.suffix == ".xml":
        return records([{cell.tag: cell.text or ("" if cell.attrib else None) for cell in row} for row in xml.fromstring(text)])
    if path.suffix == ".md":
        text = markdown_it.MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return Page(text).rows


def same(suffix, kind, got, want):
    if suffix == ".md":  # a cell is trimmed, and has one kind of line break
        return got.strip() == (want or "").replace("\r\n", "\n").strip()
    if suffix == ".html":
        return got == (want or "")
    if want is None or suffix == ".xml" or kind == "text":
        return got == want
    if kind in ("date", "timestamp"):
        return dt.datetime.fromisoformat(str(got)) == dt.datetime.fromisoformat(want)
    if kind == "blob":
        return (got.hex() if isinstance(got, bytes) else got) == want
    if suffix == ".xlsx" and kind == "integer" and abs(int(want)) >= 10**15:
        return got == want
    return got == json.loads(want) and isinstance(got, bool) == (kind == "boolean")


wants = sorted(pathlib.Path(sys.argv[1]).glob("*.want"))
for wanted in wants:
    path, want = wanted.with_suffix(""), json.loads(wanted.read_text())
    names, *rows = read(path, want)
    assert names == want["Names"], (path.name, names)
    for row, wanted_row in zip(rows, want["Rows"], strict=True):
        for kind, got, cell in zip(want["Types"], row, wanted_row, strict=True):
            assert same(path.suffix, kind, got, cell), (path.name, kind, got, cell)
print(len(wants), "files agree")
