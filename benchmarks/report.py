"""Prints the tables of docs/benchmarks.md from pytest-benchmark's JSON, and draws the chart.

Usage: report.py RESULTS.json CHART.svg
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

HANDWRITTEN = ("plain", "welded", "token first")


def read_tables(results):
    """Returns nanoseconds an event in the fastest round, by table, row and contender; and each timing's spread."""
    tables, spreads = defaultdict(dict), []
    for benchmark in results["benchmarks"]:
        info = benchmark["extra_info"]
        row = tables[benchmark["group"]][", ".join(info["row"])] = {}
        for name, seconds in info["seconds"].items():
            row[name] = min(seconds) * 1e9 / info["events"]
            spreads.append(statistics.median(seconds) / min(seconds) - 1)
    return tables, spreads


def figure(value):
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def print_table(title, rows):
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))
    if len(columns) > len(rows):
        rows, columns = (
            {column: {name: row.get(column) for name, row in rows.items()} for column in columns},
            list(rows),
        )
    print(f"\n### {title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(figure(row.get(column)) for column in columns)} |")


def draw(rows, path):
    names = sorted(rows["live"], key=rows["live"].get)
    chart = Figure(figsize=(9, 3.6), layout="constrained", facecolor="white")
    titles = {"whole": "The whole body at once", "live": "Live: one event in each chunk"}
    for axes, (arrival, title) in zip(chart.subplots(1, 2, sharex=True, sharey=True), titles.items(), strict=True):
        values = [rows[arrival][name] for name in names]
        labels = [f"by hand: {name}" if name in HANDWRITTEN else name for name in names]
        bars = axes.barh(labels, values, color=["#1f6feb" if name.startswith("dsse") else "#afb8c1" for name in names])
        axes.bar_label(bars, [figure(value) for value in values], padding=3)
        axes.set(title=title, xlabel="nanoseconds an event (less is better)")
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    with rc_context({"svg.hashsalt": "dsse"}):
        chart.savefig(path, metadata={"Date": None})


def main(results_path, chart_path):
    results = json.loads(Path(results_path).read_bytes())
    tables, spreads = read_tables(results)
    for row in tables.get("hand-written loops", {}).values():
        best = min(row[name] for name in HANDWRITTEN)
        row["parse, stream against the best"] = f"{best / row['dsse.parse']:.1f}x, {best / row['dsse.stream']:.1f}x"
    machine = results["machine_info"]
    print(f"{machine['cpu']['brand_raw']}, Python {machine['python_version']}; nanoseconds an event, fastest round")
    print(f"The median round is slower by {statistics.median(spreads):.0%} typically, and {max(spreads):.0%} at most")
    for title, rows in tables.items():
        print_table(title, rows)
    if {"whole", "live"} <= tables.get("the whole job", {}).keys():
        draw(tables["the whole job"], chart_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
