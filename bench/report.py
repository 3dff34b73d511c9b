"""Turn saved results into Markdown tables, on standard output, and one chart."""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bench.runner import Row, readable


def markdown(setting: dict[str, Row], tables: dict[str, list[Row]]) -> Iterator[str]:
    machine = setting["machine"]
    versions = ", ".join(f"{name} {version}" for name, version in setting["versions"].items())
    yield f"{machine['processor']}, {machine['threads']} threads, {machine['system']}. {versions}."
    for name, rows in tables.items():
        columns = list({column: None for row in rows for column in row if column != "table"})
        textual = {column for row in rows for column in row if isinstance(row[column], str)}
        yield f"\n## {name.capitalize()}\n"
        yield _line(columns)
        yield _line("---" if column in textual else "--:" for column in columns)
        for row in rows:
            yield _line(readable(row.get(column, "")) for column in columns)


def draw(rows: list[Row], path: Path) -> None:
    """A bar for each speed-up, with the weakest at the foot."""
    import matplotlib
    from matplotlib.figure import Figure

    rows = sorted(rows, key=lambda row: row["speed-up"])
    ratios = [float(row["speed-up"]) for row in rows]
    labels = [
        f"{row['workload']}, {row['corpus']}"
        + ("" if row["baseline"] == "scikit-learn" else f" (against {row['baseline']})")
        for row in rows
    ]
    # Text stays text, a file's name is never read as a formula, and equal rows give equal bytes.
    style: Any = {"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "fastvec"}
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(9, 0.9 + 0.23 * len(rows)), layout="constrained")
        axes = figure.subplots()
        bars = axes.barh(range(len(rows)), ratios, tick_label=labels, color="#2b6cb0")
        axes.bar_label(bars, [f"{ratio:.{int(ratio < 10)}f}×" for ratio in ratios], padding=3)
        axes.set_xlabel("Times as fast as scikit-learn, or as the baseline named")
        axes.set_ylim(-0.7, len(rows) - 0.3)
        axes.margins(x=0.08)
        axes.tick_params(left=False)
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, metadata={"Date": None})


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="a later file replaces what it reran")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speed table")
    options = parser.parse_args(arguments)
    saved = [json.loads(path.read_text(encoding="utf-8")) for path in options.results]
    if any(one[key] != saved[0][key] for one in saved for key in ("machine", "versions")):
        parser.error("the files come from different machines or versions")

    latest: dict[tuple[str, str, str], list[Row]] = {}
    for results in saved:
        groups = defaultdict(list)
        for row in results["rows"]:
            groups[row["table"], row["workload"], row["corpus"]].append(row)
        latest |= groups
    tables: dict[str, list[Row]] = defaultdict(list)
    for (table, *_), rows in latest.items():
        tables[table] += rows

    if options.chart:
        if not (compared := [row for row in tables.get("speed", []) if "speed-up" in row]):
            parser.error("the chart needs rows of the speed table with their baselines")
        draw(compared, options.chart)
    print(*markdown(saved[0], tables), sep="\n")


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(re.sub(r"[\\|<*`\[]", r"\\\g<0>", cell) for cell in cells) + " |"


if __name__ == "__main__":
    main()
