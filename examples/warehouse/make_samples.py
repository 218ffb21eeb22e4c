"""Writes 200 made-up CSV files, 40 of each of five kinds, into the folder that it is given."""

import csv
import json
import sys
from datetime import date, timedelta
from pathlib import Path

PLACES = ["Lyon, France", "Porto, Portugal", "Graz, Austria", "Turku, Finland"]
GOODS = ["Bolts, zinc", "Rope", 'Pipe, 2"', "Paint, white"]


def tables(n: int) -> dict[str, list[list[object]]]:
    """The nth file of each kind. Their columns differ from one n to the next."""
    years = range(2000 + n % 15, 2003 + n % 15 + n % 4)
    days = [date(2024, 1, 2) + timedelta(days=n + 11 * i) for i in range(4)]
    sensors = ["Temperature", "Humidity", "Pressure"][: 1 + n % 3]
    return {
        "visitors": [["Place", *years]] + [[place, *(30000 * n + 10 * (year - 2000) + 500 * i for year in years)] for i, place in enumerate(PLACES)],
        "orders": [["Order No.", "Placed", "Item", "Amount (EUR)"]]
        + [[f"{n * 10 + i:05}", f"{day:%d/%m/%Y}", GOODS[i], n + i / 4] for i, day in enumerate(days)],
        "shipments": [["Shipped", "To", "Insured"]]
        + [[f"{day.month}/{day.day}/{day.year}", PLACES[i], ["TRUE", "FALSE"][i % 2]] for i, day in enumerate(days)],
        "products": [["SKU", "Name", "Details"]]
        + [[f"P{n}-{i}", name, json.dumps({"parcel": {"kg": n + 4.25 * i, "fragile": i == 3}})] for i, name in enumerate(GOODS)],
        "logs/sensor": [["Taken", *sensors]]
        + [[1704067200 + 86400 * n + 3600 * i, *(20.5 + i + k for k in range(len(sensors)))] for i in range(4)],
    }


for number in range(1, 41):
    for kind, rows in tables(number).items():
        path = Path(sys.argv[1], f"{kind}_{number:02}.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
