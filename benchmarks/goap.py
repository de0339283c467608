"""Times the GOAP planner on generated problems: `python benchmarks/goap.py`.

Each time is CPU time for a whole call, from dicts to a list of actions. No answer is cached.
"""

import random
import statistics
import time
from collections.abc import Callable
from typing import Any

from satplan.goap import Action, ActionPlanner, WorldState, warm_up

Conditions = dict[str, Any]
Questions = Callable[[], tuple[Conditions, Conditions]]
Family = tuple[ActionPlanner, Questions]

ACTIONS, CONDITIONS, STEPS = 200, 150, 10
QUESTIONS, BUDGET = 50, 50_000
NAMES = [f"c{i}" for i in range(CONDITIONS)]


def soldier() -> ActionPlanner:
    """Seven actions over eight conditions."""
    return ActionPlanner(
        [
            Action("scout", {"armed": True}, {"visible": True}),
            Action("approach", {"visible": True}, {"near": True}),
            Action("aim", {"visible": True, "loaded": True}, {"lined_up": True}),
            Action("shoot", {"lined_up": True}, {"enemy_alive": False}),
            Action("load", {"armed": True}, {"loaded": True}),
            Action(
                "bomb", {"has_bomb": True, "near": True}, {"alive": False, "enemy_alive": False}
            ),
            Action("flee", {"visible": True}, {"near": False}),
        ]
    )


def soldier_starts(rng: random.Random, count: int) -> list[Conditions]:
    """Varied states, each four actions from the goal."""
    fixed = {"armed": True, "enemy_alive": True, "alive": True}
    fixed |= {"visible": False, "loaded": False, "lined_up": False}
    return [fixed | {c: rng.random() < 0.5 for c in ("near", "has_bomb")} for _ in range(count)]


def true(names: list[str]) -> Conditions:
    return dict.fromkeys(names, True)


def start(names: list[str]) -> Conditions:
    return dict.fromkeys(NAMES, False) | true(names)


def chains(rng: random.Random) -> Family:
    """Fifteen chains of ten; the goal is the end of one, and 50 dear shortcuts cross them."""
    actions = [
        Action(f"a{i}", true(NAMES[i - 1 : i] if i % STEPS else []), true([name]))
        for i, name in enumerate(NAMES)
    ]
    for i in range(ACTIONS - CONDITIONS):
        source, target = rng.sample(NAMES, 2)
        actions.append(Action(f"b{i}", {source: True}, {target: True}, 30))
    return ActionPlanner(actions), lambda: (start([]), true([rng.choice(NAMES[9::STEPS])]))


def chores(rng: random.Random) -> Family:
    """Ten independent goals, and every action applies at once."""
    actions = [Action(f"a{i}", {}, {NAMES[i % CONDITIONS]: True}) for i in range(ACTIONS)]
    return ActionPlanner(actions), lambda: (start([]), true(rng.sample(NAMES, STEPS)))


def recipes(rng: random.Random) -> Family:
    """Layers of goods. A recipe uses up two from lower layers, and many goods have two recipes."""
    actions = [Action(f"gather{i}", {}, {name: True}) for i, name in enumerate(NAMES[:30])]
    for i in range(ACTIONS - 30):
        made = 30 + i % (CONDITIONS - 30)
        used = rng.sample(NAMES[: made // 30 * 30], 2)
        actions.append(
            Action(f"make{i}", true(used), dict.fromkeys(used, False) | true([NAMES[made]]))
        )
    return ActionPlanner(actions), lambda: (
        start(rng.sample(NAMES[:60], 8)),
        true(rng.sample(NAMES[60:], 2)),
    )


def errands(rng: random.Random) -> Family:
    """Jobs at ten places, some of which need another job done first."""
    places = [f"p{i}" for i in range(10)]
    actions = [Action(f"go_{place}", {}, {"place": place}) for place in places]
    for i in range(ACTIONS - len(places)):
        job = i % CONDITIONS
        before = true([NAMES[rng.randrange(job)]] if job > 50 else [])
        actions.append(Action(f"a{i}", before | {"place": rng.choice(places)}, {NAMES[job]: True}))
    return ActionPlanner(actions, {"place": places}), lambda: (
        start([]) | {"place": rng.choice(places)},
        true(rng.sample(NAMES, 3)),
    )


def stockpiles(rng: random.Random) -> Family:
    """Twenty counted resources, which recipes use up."""
    stocks = [f"s{i}" for i in range(20)]
    actions = [Action(f"gather_{stock}", {}, {stock: "+= 1"}) for stock in stocks]
    for i in range(ACTIONS - len(stocks)):
        used = {stock: f"-= {rng.randint(1, 3)}" for stock in rng.sample(stocks, 2)}
        actions.append(Action(f"make{i}", {}, used | {NAMES[i % CONDITIONS]: True}))
    return ActionPlanner(actions, dict.fromkeys(stocks, range(6))), lambda: (
        start([]) | {stock: rng.randint(0, 1) for stock in stocks},
        true(rng.sample(NAMES, 3)),
    )


def tangle(rng: random.Random) -> Family:
    """No structure: each action needs two random conditions and sets two."""

    def some(count: int) -> Conditions:
        return {name: rng.random() < 0.5 for name in rng.sample(NAMES, count)}

    actions = [Action(f"a{i}", some(2), some(2)) for i in range(ACTIONS)]
    planner = ActionPlanner(actions)

    def ask() -> tuple[Conditions, Conditions]:
        """A random goal is seldom within reach, so it is taken from the end of a random walk."""
        state = end = WorldState(some(CONDITIONS))
        for _ in range(40):
            end = end.apply(rng.choice(planner.possible_actions(end)).effects)
        changed = [name for name in NAMES if end[name] != state[name]]
        return state, {name: end[name] for name in rng.sample(changed, min(10, len(changed)))}

    return planner, ask


def seconds(call: Callable[[], object]) -> float:
    before = time.thread_time()
    call()
    return time.thread_time() - before


def time_ten_step_plans(family: Family, rng: random.Random) -> tuple[list[float], float]:
    """The times of the questions whose cheapest plan has ten steps, and the share of all
    questions, of any length, that the budget left unknown. Start, goal and costs vary."""
    planner, ask = family
    priced = [(action, action.cost) for action in planner.actions]
    times: list[float] = []
    statuses = []
    while len(times) < QUESTIONS:
        for action, cost in rng.sample(priced, 40):
            action.cost = cost * rng.randint(1, 3)
        state, goal = ask()
        before = time.thread_time()
        result = planner.plan(state, goal, budget=BUDGET)
        spent = time.thread_time() - before
        statuses.append(result.status)
        if len(result.plan or ()) == STEPS:
            times.append(spent)
    return sorted(times), statuses.count("unknown") / len(statuses)


def main() -> None:
    warm_up()
    rng = random.Random(0)
    planner, goal = soldier(), {"enemy_alive": False, "alive": True}
    states = soldier_starts(rng, 10_000)
    assert all(len(result.plan or ()) == 4 for result in planner.plan_many(states, goal))

    def one_by_one() -> None:
        for state in states:
            planner.plan(state, goal)

    print("7 actions, 8 conditions, 4 steps: microseconds a plan, median of 9 rounds")
    crowds = [states[first : first + 1000] for first in range(0, len(states), 1000)]
    for name, call in (
        ("plan", one_by_one),
        ("plan_many", lambda: [len(planner.plan_many(crowd, goal)) for crowd in crowds]),
    ):
        median = statistics.median(seconds(call) for _ in range(9))
        print(f"  {name:<12}{median / len(states) * 1e6:8.2f}")

    print(f"{ACTIONS} actions, {CONDITIONS} conditions, {STEPS} steps: microseconds a plan")
    print(f"  {'':<12}{'median':>8}{'mean':>8}{'90%':>8}{'worst':>8}  unknown, at any length")
    for make in (chains, chores, recipes, errands, stockpiles, tangle):
        rng = random.Random(0)
        times, unknown = time_ten_step_plans(make(rng), rng)
        ninetieth = times[len(times) * 9 // 10 - 1]
        figures = statistics.median(times), statistics.mean(times), ninetieth, times[-1]
        columns = "".join(f"{figure * 1e6:8.0f}" for figure in figures)
        print(f"  {make.__name__:<12}{columns}  {unknown:.1%}")


if __name__ == "__main__":
    main()
