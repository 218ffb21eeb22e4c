#!/usr/bin/env python3
"""Writes the files beside it with other people's writers: needs openpyxl, xlsxwriter, xlwt, pyarrow and duckdb."""
import datetime as dt
import decimal
import os
import uuid

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
import xlwt

# Each row is a label, a value and a number format.
CELLS: list[tuple[str, object, str]] = [
    ("integer", 42, "General"),
    ("negative", -7, "General"),
    ("hundredths", 12.34, "General"),
    ("sum", 0.1 + 0.7, "General"),
    ("card", 123456789012345, "General"),
    ("money", 1234.5, '#,##0.00 "days";[Red]-#,##0.00'),
    ("whole money", 3, "0.00"),
    ("percent", 0.15, "0%"),
    ("scientific", 1200, "0E+00"),
    ("zip", 501, "00000"),
    ("zip+4", 5011234, "00000\\-0000"),
    ("date", dt.date(2024, 2, 29), "dd/mm/yyyy"),
    ("month", dt.date(2024, 3, 1), "[$-409]mmm\\-yy;@"),
    ("hidden time", dt.datetime(2024, 3, 1, 8, 30), "yyyy-mm-dd"),
    ("midnight", dt.datetime(2024, 3, 1), "m/d/yy h:mm AM/PM"),
    ("last second", dt.datetime(2024, 12, 31, 23, 59, 59), "yyyy-mm-dd hh:mm:ss"),
    ("clock", dt.time(4, 14), "h:mm"),
    ("duration", 1.5, "[h]:mm"),
    ("truth", True, "General"),
    ("text", "Σ 😀 <b>", "General"),
    ("long", "aΣ" * 6000, "General"),
]
MERGED = [["region", "shop", "sales"], ["North", "a", 1], [None, "b", 2], ["South", "c", 3]]


def xlsx(name: str, from1904: bool) -> None:
    book = xlsxwriter.Workbook(name, {"date_1904": from1904})
    book.add_worksheet("Empty")
    hidden = book.add_worksheet("Lookup")
    hidden.write_column(0, 0, ["code", "x"])
    sheet = book.add_worksheet("Cells")
    sheet.activate()
    hidden.hide()
    sheet.write_row(0, 0, ["label", "value"])
    for row, (label, value, code) in enumerate(CELLS, 1):
        sheet.write(row, 0, label)
        sheet.write(row, 1, value, book.add_format({"num_format": code}))
    sheet = book.add_worksheet("Merged")
    sheet.merge_range("A1:C1", "Sales by shop")
    sheet.merge_range("A4:A5", "")
    for row, values in enumerate(MERGED, 2):
        sheet.write_row(row, 0, values)
    sheet = book.add_worksheet("Formulas")
    sheet.write_row(0, 0, ["n", "s", "b"])
    for cell, formula, result in [("A2", "=1+1", 2), ("B2", '="a"&"b"', "ab"), ("C2", "=1=1", True), ("A3", "=1/0", "#DIV/0!"), ("A4", "=2+2", 0)]:
        sheet.write_formula(cell, formula, None, result)
    sheet.write_rich_string("B3", "plain ", book.add_format({"bold": True}), "bold")
    book.close()


def xls(name: str, from1904: bool) -> None:
    book = xlwt.Workbook()
    book.dates_1904 = from1904
    book.add_sheet("Empty")
    hidden = book.add_sheet("Lookup")
    hidden.visibility = 1
    hidden.write(0, 0, "code")
    hidden.write(1, 0, "x")
    sheet = book.add_sheet("Cells")
    for row, (label, value, code) in enumerate([("label", "value", "General"), *CELLS]):
        sheet.write(row, 0, label)
        sheet.write(row, 1, value, xlwt.easyxf(num_format_str=code))
    sheet = book.add_sheet("Merged")
    sheet.write_merge(0, 0, 0, 2, "Sales by shop")
    sheet.merged_ranges.append((3, 4, 0, 0))
    for row, values in enumerate(MERGED, 2):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    book.save(name)


def uncalculated() -> None:
    book = openpyxl.Workbook()
    for row in [["n", "twice"], [1, "=A2*2"]]:
        book.active.append(row)
    book.save("uncalculated.xlsx")


def parquet() -> None:
    moment = dt.datetime(2024, 2, 29, 23, 59, 58, 120000)
    columns = {
        "i8": pa.array([-128, None], pa.int8()),
        "u32": pa.array([2**32 - 1, 0], pa.uint32()),
        "u64": pa.array([2**64 - 1, 1], pa.uint64()),
        "i64": pa.array([2**53 + 1, -(2**63)], pa.int64()),
        "f16": pa.array([1.5, -0.25], pa.float32()).cast(pa.float16()),
        "f32": pa.array([0.1, 16777216], pa.float32()),
        "price": pa.array([decimal.Decimal("-0.05"), decimal.Decimal("12.50")], pa.decimal128(9, 2)),
        "huge": pa.array([decimal.Decimal(-(10**30) - 1), decimal.Decimal(2)], pa.decimal128(38, 0)),
        "day": pa.array([dt.date(1969, 12, 31), dt.date(1, 1, 1)]),
        "ms": pa.array([moment, None], pa.timestamp("ms")),
        "ns": pa.array([-1, 0], pa.timestamp("ns")),
        "utc": pa.array([moment, None], pa.timestamp("us", "UTC")),
        "clock": pa.array([dt.time(4, 5, 6, 7000), dt.time()], pa.time32("ms")),
        "id": pa.array([uuid.UUID(int=255).bytes, None], pa.uuid()),
        "code": pa.array(["123", ""]).dictionary_encode(),
        "bytes": pa.array([b"\xff\x00", None]),
        "never": pa.array([None, None], pa.int32()),
    }
    pq.write_table(pa.table(columns), "logical.parquet", compression="zstd", store_schema=False)
    pq.write_table(pa.table({"at": pa.array([moment, dt.datetime(1500, 1, 1)])}), "int96.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    duckdb.sql("""COPY (FROM (VALUES
        (1, {'phone': '555', 'tags': ['a', NULL]}, [{'id': 1, 'name': 'x'}, {'id': 2, 'name': 'y'}], MAP {7: [[1], []]}, INTERVAL '14 months 3 days 1.5 seconds'),
        (2, {'phone': NULL, 'tags': []}, [], MAP {}, NULL),
        (3, NULL, NULL, NULL, NULL)) t(id, contact, items, grid, wait)) TO 'nested.parquet'""")


os.chdir(os.path.dirname(os.path.abspath(__file__)))
xlsx("cells.xlsx", False)
xlsx("cells1904.xlsx", True)
xls("cells.xls", False)
xls("cells1904.xls", True)
uncalculated()
parquet()
