"""Prints the tables of docs/benchmarks.md from pytest-benchmark's JSON, and draws the chart.

Usage: report.py RESULTS.json CHART.svg
"""

import json
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from shapes import REPLIES, pool

PER_SECOND = {"ns": 1e9, "µs": 1e6, "ms": 1e3}
PANELS = {"live, µs a reply": "Live, one event in each chunk", "whole, µs a reply": "The whole body at once"}
PUBLISHED = "fastest published parser"
BARS = {PUBLISHED: "#0969da", "plain loop": "#8c959f", "tuned loop": "#e8a33d"}


def read_tables(results):
    """Returns the fastest pass by table, contender and column; and how much slower each median pass was."""
    tables, spreads = defaultdict(lambda: defaultdict(dict)), []
    for benchmark in results["benchmarks"]:
        title, info = benchmark["group"], benchmark["extra_info"]
        scale = PER_SECOND[re.search(r", (ns|µs|ms)\b", title)[1]]
        for name, seconds in info["seconds"].items():
            tables[title][name][info["column"]] = min(seconds) * scale
            spreads.append(statistics.median(seconds) / min(seconds) - 1)
    return tables, spreads


def sizes():
    def mean(size):
        return {kind: statistics.mean(map(size, pool(kind))) for kind in REPLIES}

    return {"events": mean(lambda sample: len(sample.live)), "KB": mean(lambda sample: len(sample.body) / 1000)}


def figure(value):
    """Three digits are more than the machine repeats."""
    if value is None:
        return ""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 9.95 else f"{value:.1f}"


def print_table(title, rows):
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(figure(row.get(column)) for column in columns)} |")


def draw_panel(axes, rows):
    """The replies differ a hundredfold in size, so each bar is a multiple of dsse's time."""
    published = [row for name, row in rows.items() if name != "dsse" and name not in BARS]
    rows = rows | {PUBLISHED: {kind: min(row[kind] for row in published if kind in row) for kind in REPLIES}}
    for slot, (name, colour) in enumerate(BARS.items()):
        ratios = [rows[name][kind] / rows["dsse"][kind] for kind in REPLIES]
        places = [group + (slot - 1) * 0.26 for group in range(len(REPLIES))]
        bars = axes.barh(places, [ratio - 1 for ratio in ratios], left=1, height=0.24, color=colour, label=name)
        axes.bar_label(bars, [f"{figure(ratio)}×" for ratio in ratios], padding=3, fontsize=9)
    axes.axvline(1, color="#24292f", linewidth=1)
    axes.set(xscale="log", xlim=(0.3, 250), xlabel="time for one reply, as a multiple of dsse's")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50, 100], ["0.5", "dsse", "2", "5", "10", "20", "50", "100"])
    axes.set_yticks(range(len(REPLIES)), REPLIES)
    axes.minorticks_off()
    axes.tick_params(left=False)
    axes.spines[["top", "left", "right"]].set_visible(False)


def draw(tables, path):
    chart = Figure(figsize=(9.5, 4.8), layout="constrained", facecolor="white")
    for axes, (table, title) in zip(chart.subplots(1, 2, sharey=True), PANELS.items(), strict=True):
        draw_panel(axes, tables[table])
        axes.set_title(title)
    axes.invert_yaxis()
    chart.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    chart.suptitle("Right of the line, dsse is faster. Left of it, dsse is slower.")
    with rc_context({"svg.hashsalt": "dsse"}):
        chart.savefig(path, metadata={"Date": None})


def main(results_path, chart_path):
    results = json.loads(Path(results_path).read_bytes())
    (tables, spreads), machine = read_tables(results), results["machine_info"]
    print(f"{machine['cpu']['brand_raw']}, Python {machine['python_version']}. Each figure is from the fastest pass.")
    print(f"The median pass is slower by {statistics.median(spreads):.0%} typically, and {max(spreads):.0%} at most.")
    for title, rows in ({"the average reply": sizes()} | tables).items():
        print_table(title, rows)
    if all(title in tables and tables[title]["dsse"].keys() == REPLIES.keys() for title in PANELS):
        draw(tables, chart_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
