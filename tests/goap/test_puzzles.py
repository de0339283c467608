"""The example puzzles against plain programs of their rules, and every command on one of them."""

import heapq
import json
import re
import tomllib
from itertools import count, permutations
from pathlib import Path

import pytest

import satplan
from satplan.goap import load
from satplan.render import explain, solve
from satplan.render.solve_page import write_html
from satplan.task import holds

ROOT = Path(__file__).parents[2]
CARS, CRYPT, JUGS, WAREHOUSE = (
    ROOT / "encodings" / f"{name}.toml" for name in ("car-park", "crypt", "jugs", "warehouse")
)
WAYS = (-1, 0), (1, 0), (0, -1), (0, 1)


def places(path):
    found = {}
    for row, line in enumerate(tomllib.loads(path.read_text())["board"]["rows"].splitlines()):
        for column, char in enumerate(line):
            found.setdefault(char, set()).add((row, column))
    return found


def moved(cell, way):
    return cell[0] + way[0], cell[1] + way[1]


def cars():
    grid = places(CARS)
    cells = set().union(*grid.values())

    def moves(state):
        for index, car in enumerate(state):
            free = cells.difference(*state) | car
            for way in WAYS[2:] if len({row for row, _ in car}) == 1 else WAYS[:2]:
                there = car
                while (there := frozenset(moved(cell, way) for cell in there)) <= free:
                    yield (*state[:index], there, *state[index + 1 :]), 1

    start = tuple(frozenset(grid[char]) for char in sorted(grid) if char != ".")
    return start, moves, lambda state: (2, 5) in state[-1]


def warehouse():
    grid = places(WAREHOUSE)

    def moves(state):
        porter, crates = state
        for way in WAYS:
            near = moved(porter, way)
            if near not in grid["#"] | crates:
                yield (near, crates), 0
            elif near in crates and (far := moved(near, way)) not in grid["#"] | crates:
                yield (near, crates - {near} | {far}), 1

    return (min(grid["@"]), frozenset(grid["$"])), moves, lambda state: state[1] == grid["."]


def crypt():
    grid = places(CRYPT)
    cells = set().union(*grid.values()) - grid["#"]

    def moves(state):
        hero, health, left = state
        for to in {moved(hero, way) for way in WAYS if health} & cells:
            rest = left - {to}
            if len(grid["k"] - rest) >= len(grid["D"] - rest):
                change = 4 * (to in left & grid["!"]) - 3 * (to in grid["^"])
                yield (to, max(0, min(5, health + change)), rest), 1

    start = min(grid["@"]), 5, frozenset(grid["k"] | grid["D"] | grid["!"])
    return start, moves, lambda state: state[0] in grid[">"] and state[1] > 0


def jugs():
    def moves(state):
        for a, b in permutations(range(3), 2):
            amount = min(state[a], (8, 5, 3)[b] - state[b])
            yield tuple(n + amount * ((i == b) - (i == a)) for i, n in enumerate(state)), 1

    return (8, 0, 0), moves, lambda state: state == (4, 4, 0)


def distances(start, moves):
    found, order, queue = {}, count(1), [(0, 0, start)]
    while queue:
        cost, _, state = heapq.heappop(queue)
        if state not in found:
            found[state] = cost
            for after, price in moves(state):
                heapq.heappush(queue, (cost + price, next(order), after))
    return found


def ground_states(task):
    needs = task.preconditions.lists()

    def moves(state):
        return ((task.successor(a, state), 1) for a, row in enumerate(needs) if holds(row, state))

    return distances(task.initial_state(), moves)


@pytest.mark.parametrize(
    ("path", "rules", "best"),
    [(CARS, cars, 19), (WAREHOUSE, warehouse, 7), (CRYPT, crypt, 33), (JUGS, jugs, 7)],
)
def test_the_stated_answer_is_that_of_a_brute_force(path, rules, best):
    start, moves, is_goal = rules()
    found = distances(start, moves)
    assert min(cost for state, cost in found.items() if is_goal(state)) == best
    result = satplan.solve(path, jobs=1)
    assert (result.status, result.cost) == ("optimal", best)
    planner, state, goal = load(path)
    planner.warm_up()
    plan = [action.name for action in planner.plan(state, goal).plan]
    assert satplan.validate(path, plan=plan).cost == best
    if len(found) < 1000:
        assert len(ground_states(satplan.load_problem(path).task)) == len(found)


@pytest.mark.parametrize(
    "block",
    re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/puzzles.md").read_text()),
    ids=lambda block: block.split("\n")[0],
)
def test_the_manual_gives_each_puzzle_its_answer(block):
    result = satplan.solve(block, jobs=1)
    assert (result.status, result.cost) == ("optimal", int(re.search(r": (\d+)", block)[1]))


@pytest.mark.parametrize("engine", ["sat", "cpsat", "astar"])
def test_each_engine_and_a_certificate(engine, tmp_path):
    result = satplan.solve(JUGS, engine=engine, jobs=1, certificate=tmp_path / "proof")
    assert result.plan[:2] == ["(pour big mid)", "(pour mid small)"]
    assert satplan.check(JUGS, certificate=result.certificate).verdict == "checked"


def test_questions_about_plans():
    assert satplan.count(JUGS, at_most=7).count == 1
    assert [each.length for each in satplan.plans(JUGS, at_most=7)] == [7]
    assert satplan.action_usage(JUGS, optimal=True).never == [
        "(pour big small)",
        "(pour mid big)",
        "(pour small mid)",
    ]
    assert satplan.solve(JUGS, forbid="pour(BIG, mid)", jobs=1).length == 8
    assert satplan.solve(JUGS, forbid="pour(*, small)", jobs=1).status == "no_plan"
    assert satplan.solve(JUGS, never="level[mid] == 2", jobs=1).length == 8
    assert satplan.solve(CRYPT, always="potion[r6c2]", jobs=1).status == "no_plan"


@pytest.mark.parametrize(("cost", "best"), [("1", 7), ("amount", 22), ("0.5 * size[a]", 18.5)])
def test_costs_are_kept_by_an_export(cost, best, tmp_path):
    rules = tomllib.loads(JUGS.read_text())
    rules["actions"]["pour"]["cost"] = cost
    assert satplan.solve(json.dumps(rules), jobs=1).cost == best
    exported = satplan.solve(*satplan.export_pddl(rules, output=tmp_path), jobs=1)
    assert exported.cost == best * (10 if "." in cost else 1)


def test_a_cost_that_is_a_parameter_has_a_certificate(tmp_path):
    rules = tomllib.loads(JUGS.read_text())
    pour = rules["actions"]["pour"]
    pour |= {"for": pour["for"] | pour.pop("let"), "cost": "amount"}
    result = satplan.solve(rules, jobs=1, certificate=tmp_path / "proof")
    assert (result.cost, result.plan[0]) == (22, "(pour big mid 5)")
    assert satplan.check(rules, certificate=result.certificate).verdict == "checked"


def test_an_illegal_move_is_explained():
    def reason(path, *plan):
        return satplan.validate(path, plan=plan).reason

    assert reason(JUGS, "pour(big, mid)", "pour(mid, big)", "pour(mid, small)") == (
        "(pour mid small) needs level[mid] > 0, which step 2, (pour mid big), made false"
        "; level[mid] is 0"
    )
    assert "did you mean 'small'" in reason(JUGS, "pour(big, smal)")
    assert "did you mean 'pour'" in reason(JUGS, "por(big, small)")
    assert "needs r2c3 in hero" in reason(CRYPT, "go(r2c3, r2c4)")


def test_boards_are_drawn(tmp_path):
    result = satplan.solve(CRYPT, jobs=1)
    assert result.initial_board == tomllib.loads(CRYPT.read_text())["board"]["rows"].split()
    assert result.final_board[5] == "#....#..@"
    assert "  r6 # ! . . . # . D >    r6 # . . . . # . . @" in solve.describe(result)
    lines = explain.describe(satplan.explain(CRYPT, plan=result.plan[:1]))
    assert "   r3 # @ # # . # # . #" in lines
    write_html(result, tmp_path / "page.html", CRYPT)
    walk = json.loads(re.search(r"const walk = (.*);", (tmp_path / "page.html").read_text())[1])
    assert (len(walk["boards"]), walk["boards"][-1]) == (34, result.final_board)


@pytest.mark.parametrize("path", [CARS, CRYPT, JUGS, WAREHOUSE])
def test_a_file_can_start_from_any_state(path):
    problem, rules = satplan.load_problem(path), tomllib.loads(path.read_text())
    plan = map(problem.task.action_names.index, satplan.solve(problem, jobs=1).plan)
    for state in problem.task.trajectory(plan)[::-9]:
        start = problem.start_at(state)
        board = {"board": rules["board"] | {"rows": start["rows"]}} if "rows" in start else {}
        copy = satplan.load_problem(rules | board | {"initial": start["initial"]})
        again = copy.task.initial_state()
        assert copy.describe_state(again) == problem.describe_state(state)
        assert copy.draw(again) == problem.draw(state)
