"""Print a results file of run.py as Markdown, and draw its cactus plot beside it."""

import json
import sys
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

Row = dict[str, Any]
Runs = dict[str, Row]
"""One contestant's rows, by task."""

NOTICEABLE_SECONDS = 1.0


def load_rows(path: Path) -> list[Row]:
    """The latest row for each contestant, question and task."""
    rows = map(json.loads, path.read_text().splitlines())
    return list({(row["contestant"], row["question"], row["task"]): row for row in rows}.values())


def is_ours(name: str) -> bool:
    return name.startswith("satplan")


def charged_seconds(row: Row) -> float:
    return row["seconds"] if row["solved"] else 2 * row["limit"]


def speed_ups(ours: Runs, theirs: Runs) -> dict[str, float]:
    """Their time over ours, on tasks that either solves and for which either needs a second."""
    return {
        task: charged_seconds(other) / charged_seconds(row)
        for task, row in ours.items()
        if (other := theirs.get(task))
        and (row["solved"] or other["solved"])
        and max(charged_seconds(row), charged_seconds(other)) >= NOTICEABLE_SECONDS
    }


def cost_ratios(ours: Runs, theirs: Runs) -> list[float]:
    return [
        row["cost"] / other["cost"]
        for task, row in ours.items()
        if (other := theirs.get(task)) and row.get("cost") and other.get("cost")
    ]


def mistake(row: Row, cheapest: float | None) -> str | None:
    """What is wrong with one of our answers, given the cheapest plan that anyone knows."""
    status, cost, optimum = row["status"], row.get("cost"), row["optimum"]
    if row.get("val_accepts") is False:
        return "VAL rejects the plan"
    if status == "error":
        return f"error: {row['message']}"
    if cost is not None and optimum is not None and cost < optimum:
        return f"a plan of cost {cost} beats the optimum {optimum:g}"
    if cheapest is None:
        return None
    if status == "unsolvable" or (status == "no_plan" and row["question"] in (None, "exactly-k")):
        return f"{status}, but there is a plan of cost {cheapest:g}"
    claim = cost if status == "optimal" else row.get("lower_bound")
    if row["track"] != "any" and row["question"] is None and (claim or 0) > cheapest * (1 + 1e-12):
        return f"claims that no plan costs under {claim}, but one costs {cheapest:g}"
    return None


def mistakes(rows: list[Row]) -> Iterator[str]:
    costs = defaultdict(list)
    for row in rows:
        costs[row["task"]] += [c for c in (row["optimum"], row.get("cost")) if c is not None]
    for row in rows:
        if is_ours(row["contestant"]) and (why := mistake(row, min(costs[row["task"]] or [None]))):
            yield f"- {row['contestant']} {row['question'] or ''} on {row['task']}: {why}"


def table(title: str, header: list[str], lines: Iterable[list[object]]) -> None:
    if lines := list(lines):
        print(f"\n## {title}\n")
        for cells in (header, ["---"] * len(header), *lines):
            print("|", " | ".join(map(str, cells)), "|")


def totals(name: str, runs: Runs) -> list[object]:
    sizes = [row["megabytes"] for row in runs.values()]
    solved = sum(row["solved"] for row in runs.values())
    return [name, solved, len(runs), round(median(sizes)), max(sizes)]


def mean(ratios: Iterable[float]) -> str:
    ratios = list(ratios)
    return f"{geometric_mean(ratios):.2f} ({len(ratios)} tasks)" if ratios else "-"


def cell(row: Row | None) -> str:
    if row is None:
        return ""
    if not row["solved"]:
        return "-"
    return f"{row['seconds']:.2f} s, " + str(row["status"] if row["cost"] is None else row["cost"])


def quality(contestants: dict[str, Runs]) -> Iterator[list[object]]:
    """The sum, over tasks, of the best value that anyone found over one's own."""
    costs = defaultdict(list)
    for runs in contestants.values():
        for task, row in runs.items():
            costs[task] += [row["cost"]] if row.get("cost") is not None else []
    for name, runs in contestants.items():
        priced = {task: row["cost"] for task, row in runs.items() if row.get("cost") is not None}
        score = sum(min(costs[task]) / cost if cost else 1 for task, cost in priced.items())
        proved = sum(row["status"] == "optimal" for row in runs.values())
        yield [name, f"{score:.1f}", len(priced), proved]


def compare(question: str | None, contestants: dict[str, Runs]) -> None:
    ours = {name: runs for name, runs in contestants.items() if is_ours(name)}
    peers = {name: runs for name, runs in contestants.items() if not is_ours(name)}
    tasks = sorted({task for runs in contestants.values() for task in runs})
    lines = [totals(name, runs) for name, runs in contestants.items()]
    if len(peers) > 1:
        solved = {task for runs in peers.values() for task, row in runs.items() if row["solved"]}
        lines.append(["any peer", len(solved), len(tasks), "", ""])
    suffix = f": {question}" if question else ""
    table(f"Solved{suffix}", ["planner", "solved", "of", "median MB", "peak MB"], lines)
    table("Quality", ["planner", "score", "plans", "proved"], quality(contestants))
    pairs = [(us, peer, ours[us], peers[peer]) for us in ours for peer in peers]
    rows = sorted((row for runs in peers.values() for row in runs.values()), key=charged_seconds)
    quickest = {row["task"]: row for row in reversed(rows)}
    best = [(us, "the best on each task", ours[us], quickest) for us in ours if len(peers) > 1]
    table(
        "Against each peer",
        ["planner", "peer", "speed-up", "our plans' cost over theirs"],
        (
            [us, peer, mean(speed_ups(a, b).values()), mean(cost_ratios(a, b))]
            for us, peer, a, b in pairs + best
        ),
    )
    table(
        "Where we lose",
        ["planner", "task", "ours", "peer", "theirs"],
        (
            [us, task, cell(a[task]), peer, cell(b[task])]
            for us, peer, a, b in pairs
            for task, ratio in sorted(speed_ups(a, b).items())
            if ratio < 1
        ),
    )
    table(
        f"Time and cost by task{suffix}",
        ["task", *contestants],
        ([task, *(cell(runs.get(task)) for runs in contestants.values())] for task in tasks),
    )


def draw_cactus(contestants: dict[str, Runs], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, runs in contestants.items():
        times = sorted(row["seconds"] for row in runs.values() if row["solved"])
        style = ".-" if is_ours(name) else ".--"
        axes.plot(range(1, len(times) + 1), times, style, label=f"{name} ({len(times)})")
    axes.set(xlabel="tasks solved", ylabel="seconds for each, whole process", yscale="log")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, metadata={"Date": None})


def report(path: Path) -> int:
    rows = load_rows(path)
    questions: dict[str | None, dict[str, Runs]] = defaultdict(lambda: defaultdict(dict))
    for row in sorted(rows, key=lambda row: (row["question"] or "", row["contestant"])):
        questions[row["question"]][row["contestant"]][row["task"]] = row
    for question, contestants in questions.items():
        compare(question, contestants)
    if None in questions and find_spec("matplotlib"):
        draw_cactus(questions[None], path.with_suffix(".svg"))
    wrong = list(mistakes(rows))
    print("\n## Wrong answers and errors\n", *wrong or ["None."], sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    sys.exit(report(parser.parse_args().results))
