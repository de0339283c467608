"""A colony game on `satplan.goap`, timed: `python benchmarks/colony.py`.

Colonists gather, craft, trade and build. Hunger, thirst, wounds and raids interrupt them, work
sometimes fails, and berry bushes come and go. An action lasts one frame for each unit of its cost,
which needs far more plans than a real game, or else six. Times are the thread's processor time.
"""

import gc
import math
import random
import statistics
import time
from collections import Counter
from itertools import count
from typing import Any

from satplan.goap import Action, ActionPlanner, Agent, Crowd, Goal, Targets, WorldState, warm_up

FRAMES = 600
PLACES = ["home", "forest", "quarry", "mine", "field", "well", "mill", "oven", "forge", "store"]
PLACES += ["site", "tower"]
GOODS = ["wood", "stone", "ore", "iron", "plank", "wheat", "flour", "water", "bread", "berries"]
JOBS = [{"built": True}, {"stocked": True}, {"coins": ">= 60"}, {"sword": True}]
NEEDS = [
    Goal("be safe", {"threat": False}, 9),
    Goal("heal", {"hurt": False}, 8),
    Goal("drink", {"thirsty": False}, 6),
]
EAT = Goal("eat", {"hunger": "<= 30"}, 5)

# The name, the place, the cost, the tool, and what it adds or sets.
WORK: list[tuple[str, str | None, int, str | None, dict[str, Any]]] = [
    ("gather sticks", "forest", 4, None, {"wood": 1, "energy": -4}),
    ("chop", "forest", 3, "axe", {"wood": 3, "energy": -5}),
    ("collect stone", "quarry", 4, None, {"stone": 1, "energy": -4}),
    ("cut stone", "quarry", 3, "pick", {"stone": 3, "energy": -5}),
    ("mine", "mine", 4, "pick", {"ore": 2, "energy": -8}),
    ("smelt", "forge", 3, None, {"ore": -2, "wood": -1, "iron": 1}),
    ("saw", "mill", 2, None, {"wood": -1, "plank": 2}),
    ("harvest", "field", 3, None, {"wheat": 2, "energy": -3}),
    ("grind", "mill", 2, None, {"wheat": -2, "flour": 1}),
    ("draw", "well", 1, None, {"water": 2}),
    ("bake", "oven", 3, None, {"flour": -1, "water": -1, "wood": -1, "bread": 2}),
    ("eat bread", None, 1, None, {"bread": -1, "hunger": 0}),
    ("eat berries", None, 1, None, {"berries": -1, "hunger": -15}),
    ("drink", None, 1, None, {"water": -1, "thirsty": False}),
    ("sleep", "home", 8, None, {"energy": 100}),
    ("nap", None, 4, None, {"energy": 10}),
    ("make axe", "forge", 3, None, {"wood": -1, "stone": -1, "axe": True}),
    ("make pick", "forge", 3, None, {"wood": -1, "stone": -2, "pick": True}),
    ("make sword", "forge", 5, None, {"iron": -2, "wood": -1, "sword": True}),
    ("buy axe", "store", 1, None, {"coins": -30, "axe": True}),
    ("buy bread", "store", 1, None, {"coins": -8, "bread": 1}),
    ("sell plank", "store", 1, None, {"plank": -1, "coins": 3}),
    ("sell iron", "store", 1, None, {"iron": -1, "coins": 20}),
    ("sell bread", "store", 1, None, {"bread": -1, "coins": 5}),
    ("build wall", "site", 6, None, {"stone": -4, "plank": -2, "built": True}),
    ("stock bread", "store", 1, None, {"bread": -4, "stocked": True}),
    ("fight", "tower", 3, "sword", {"threat": False}),
    ("hide", "home", 6, None, {"threat": False}),
    ("bandage", "home", 2, None, {"water": -1, "hurt": False}),
]


class Colony:
    def __init__(self, size: int, pace: float = 1) -> None:
        self.pace = pace
        """The units of cost, or of distance, that pass in a frame."""
        self.rng = rng = random.Random(1)
        self.spots = {place: (rng.uniform(0, 10), rng.uniform(0, 10)) for place in PLACES}
        self.bushes: dict[str, float] = {}
        """How deep in the forest each one is."""
        self.planted = count()
        self.events: Counter[str] = Counter()
        self.planner = ActionPlanner(
            [*map(_work, WORK), *self._errands()],
            {good: range(11) for good in GOODS}
            | {"at": [*PLACES, "road"], "energy": range(101), "coins": range(1000)}
            | {"hunger": {"min": 0, "max": 100, "clamp": "sensed", "round": "down"}},
            objects={"place": PLACES, "bush": Targets(room=4)},
            tables={"miles": {a: {b: self.miles(a, b) for b in PLACES} for a in PLACES}},
        )
        for _ in range(4):
            self._plant()
        self.colonists = [Colonist(self, JOBS[i % len(JOBS)]) for i in range(size)]
        self.crowd = Crowd(self.colonists)

    def miles(self, here: str, there: str) -> float:
        return math.dist(self.spots[here], self.spots[there])

    def _errands(self) -> list[Action]:
        walking = {"on_start": Colonist.set_out, "execute": Colonist.walk}
        return [
            Action(
                "go",
                ["at == here", "to != here"],
                {"at": "to"},
                "miles[here, to]",
                parameters={"to": "place", "here": "place"},
                **walking,
            ),
            Action(
                "turn",
                {"at": "road"},
                {"at": "to"},
                lambda agent, to: math.dist(agent.spot, self.spots[to]),
                parameters={"to": "place"},
                **walking,
            ),
            Action(
                "forage",
                {"at": "forest"},
                {"berries": "+= 1"},
                lambda agent, bush: 1 + agent.caution * self.bushes[bush],
                parameters={"bush": "bush"},
                on_start=lambda agent, bush: agent.begin(2, {"berries": "+= 1"}),
                execute=Colonist.toil,
                cooldown=30,
            ),
        ]

    def _plant(self) -> None:
        self.bushes[name := f"bush{next(self.planted)}"] = self.rng.random()
        self.planner.add_target("bush", name)

    def pass_time(self) -> None:
        rng = self.rng
        if rng.random() < 0.05 * self.pace:
            del self.bushes[withered := next(iter(self.bushes))]
            self.planner.remove_target(withered)
            self._plant()
        for colonist in self.colonists:
            colonist.world["hunger"] += 0.5 * self.pace
            if (luck := rng.random() / self.pace) < 0.007:
                colonist.world[
                    "threat" if luck < 0.002 else "hurt" if luck < 0.003 else "thirsty"
                ] = True


def _work(row: tuple[str, str | None, int, str | None, dict[str, Any]]) -> Action:
    name, place, cost, tool, changes = row
    effects = {
        key: n if isinstance(n, bool) or n in (0, 100) else f"{'+' if n > 0 else '-'}= {abs(n)}"
        for key, n in changes.items()
    }
    return Action(
        name,
        ({"at": place} if place else {}) | ({tool: True} if tool else {}),
        effects,
        cost,
        on_start=lambda agent: agent.begin(cost, effects),
        execute=Colonist.toil,
        interruptible=place != "forge",
        cooldown=3,
    )


class Colonist(Agent):
    def __init__(self, colony: Colony, job: dict[str, Any]) -> None:
        super().__init__(colony.planner, weight=3)
        rng, self.colony, self.spot = colony.rng, colony, colony.spots["home"]
        self.world = WorldState(dict.fromkeys(GOODS, 0), at="home", coins=10)
        self.world.update(hunger=rng.uniform(0, 50), energy=rng.randrange(50, 101))
        self.job, self.caution, self.work_left = job, rng.uniform(0, 2), 0.0
        self.outcome: dict[str, Any] = {}
        self.goals = [*NEEDS, Goal("work", job, 1)]
        self.goals_if_hungry = [*self.goals, EAT]

    def world_state(self) -> WorldState:
        return self.world

    def goal(self) -> list[Goal]:
        is_hungry = self.world["hunger"] > 70 or self.pursuing == EAT
        return self.goals_if_hungry if is_hungry else self.goals

    def begin(self, work: float, outcome: dict[str, Any]) -> None:
        self.work_left, self.outcome = work, outcome

    def toil(self, *_: str) -> str:
        self.work_left -= self.colony.pace
        if self.work_left > 0:
            return "running"
        if self.colony.rng.random() < 0.01:
            self.colony.events["failures"] += 1
            return "failed"
        self.world = self.world.apply(self.outcome)
        self.colony.events["actions"] += 1
        if self.pursuing and self.pursuing.name == "work" and len(self.actions) == 1:
            self.colony.events["jobs"] += 1
            self.world.update(built=False, stocked=False, sword=False, coins=10)
        return "done"

    def set_out(self, to: str, *_: str) -> None:
        self.world["at"] = "road"

    def walk(self, to: str, *_: str) -> str:
        goal = self.colony.spots[to]
        if (distance := math.dist(self.spot, goal) / self.colony.pace) > 1:
            (x, y), (a, b) = self.spot, goal
            self.spot = x + (a - x) / distance, y + (b - y) / distance
            return "running"
        self.spot, self.world["at"] = goal, to
        self.colony.events["actions"] += 1
        return "done"


def play(size: int, ms: float, frames_per_cost: int) -> None:
    colony = Colony(size, 1 / frames_per_cost)
    gc.collect()
    gc.freeze()
    frames, waiting, at_work, idle = [], set(colony.colonists), 0, 0
    for frame in range(1, FRAMES + 1):
        before = time.thread_time()
        colony.pass_time()
        started = time.thread_time()
        colony.crowd.update(ms=ms)
        frames.append((time.thread_time() - started, time.thread_time() - before))
        resting = {each for each in colony.colonists if each.pursuing is None}
        at_work, waiting, idle = (
            frame if waiting else at_work,
            waiting & resting,
            idle + len(resting),
        )
    print(f"{size} colonists, update(ms={ms}), frames to a cost of 1: {frames_per_cost}")
    for name, times in zip(("update", "whole frame"), zip(*frames, strict=True), strict=True):
        cuts = statistics.quantiles(times, n=100)
        figures = f"median {1e3 * cuts[49]:.2f}, 99th percentile {1e3 * cuts[98]:.2f}"
        print(f"  {name}, ms: {figures}, worst {1e3 * max(times):.2f}")
    print(
        f"  all have been at work by frame {at_work}; idle {idle / size / FRAMES:.1%} of the time"
    )
    print("  " + ", ".join(f"{n:,} {event}" for event, n in sorted(colony.events.items())))


def earn_coins() -> None:
    colony = Colony(1)
    (colonist,), times = colony.colonists, []
    for _ in range(21):
        before = time.thread_time()
        result = colony.planner.plan(colonist.world, JOBS[2], weight=3, agent=colonist)
        times.append(time.thread_time() - before)
    found = (
        f"{result.status}, cost {result.cost:.1f}, at most {result.factor:.2f} times the cheapest"
    )
    print(f"earn 60 coins at weight 3: {found}, in {1e3 * statistics.median(times):.2f} ms")


if __name__ == "__main__":
    warm_up()
    earn_coins()
    play(50, 2, 1)
    play(1000, 12, 1)
    play(1000, 8, 6)
