import itertools

import pytest

from satplan import InputError, tuning
from satplan.goap import (
    Action,
    ActionPlanner,
    Agent,
    Crowd,
    Goal,
    WorldState,
    answers,
    crowd,
    warm_up,
)

NEVER, FAR, NEAR = {"x": 1}, {"x": 2000}, {"fed": True}


@pytest.fixture(scope="module")
def planner():
    """No bound sees that x stays even, so the search for NEVER runs to its budget."""
    warm_up()
    actions = [Action(f"add {n}", {}, {"x": f"+= {n}"}, 3, execute=Worker.work) for n in (4, 6)]
    actions.append(Action("take", {}, {"x": "-= 2"}, execute=Worker.work))
    actions.append(Action("eat", {}, NEAR, execute=lambda: False))
    return ActionPlanner(actions, {"x": range(10**9)})


class Worker(Agent):
    def __init__(self, planner, *goals, **options):
        super().__init__(planner, **options)
        self.world = WorldState(x=0)
        self.goals = [Goal(str(goal), goal, -rank) for rank, goal in enumerate(goals)]

    def world_state(self):
        return self.world

    def goal(self):
        return self.goals

    def work(self):
        self.world = self.world.apply(self.actions[0].effects)

    @property
    def thought(self):
        return sum(search.steps for search in self._mind.deliberation.searches.values())


def test_long_searches_share_the_steps_and_hold_up_no_short_one(planner):
    stuck = [Worker(planner, NEVER) for _ in range(3)]
    everyone = Crowd(stuck)
    for _ in range(30):
        everyone.update(steps=1000)
    assert all(abs(each.thought - 10_000) <= 2 * tuning.GOAP_TURN for each in stuck)
    everyone.add(late := Worker(planner, NEAR))
    for _ in range(5):
        everyone.update(steps=1000)
    assert late.pursuing and all(each.is_thinking for each in stuck)


def test_only_a_few_paused_searches_hold_memory_and_all_end(planner):
    stuck = [Worker(planner, NEVER, budget=5000) for _ in range(3 * tuning.GOAP_SEATS)]
    everyone, most = Crowd(stuck), 0
    for _ in range(80):
        everyone.update(steps=3000)
        searches = [s for each in stuck for s in each._mind.deliberation.searches.values()]
        most = max(most, sum(search.workspace is not None for search in searches))
    assert tuning.GOAP_SEATS <= most <= tuning.GOAP_SEATS + 1
    assert not any(each.is_thinking for each in stuck)
    assert "limit" in stuck[0].why_not()


def test_an_agent_acts_on_a_lesser_goal_while_it_thinks(planner):
    worker = Worker(planner, NEVER, NEAR, patience=3)
    everyone, acting = Crowd([worker]), []
    for _ in range(6):
        everyone.update(steps=1000)
        acting.append(bool(worker.actions))
    assert acting == [False] * 3 + [True] * 3 and worker.is_thinking
    assert "still thinking" in worker.why_not()


def test_a_plan_that_the_agents_own_work_has_spoilt_is_made_again(planner):
    worker = Worker(planner, {"x": 60_000}, patience=None)
    everyone = Crowd([worker])
    everyone.update()
    worker.goals.append(Goal("urgent", FAR, 1))
    for _ in range(1500):
        everyone.update(steps=300)
        if worker.world.matches(FAR):
            break
    assert worker.pursuing.name == "urgent" and worker.world.matches(FAR)


def test_a_search_that_gets_nowhere_begins_again_when_an_action_comes_back(planner):
    step = Action("step", {}, {"x": "+= 1"}, validate=lambda agent: agent.world.get("shod"))
    worker = Worker(ActionPlanner([*planner.actions, step], {"x": range(10**9)}), NEVER)
    everyone = Crowd([worker])
    for frame in range(5):
        worker.world["shod"] = frame == 4
        everyone.think(steps=2000)
        assert bool(worker.actions) == (frame == 4)


def test_a_plan_that_is_ready_waits_for_an_uninterruptible_action(planner):
    sleep = Action("sleep", {}, {"rested": True}, execute=lambda: False, interruptible=False)
    worker = Worker(ActionPlanner([*planner.actions, sleep], {"x": range(10**9)}), {"rested": True})
    worker.plan()
    worker.goals.append(Goal("urgent", FAR, 1))
    everyone = Crowd([worker])
    for steps in (1, 100_000, 100_000):
        everyone.update(steps=steps)
        assert worker.next_action() is sleep
    worker.finish_action()
    everyone.think(steps=1)
    assert worker.pursuing.name == "urgent"


def test_the_clock_ends_a_frame(planner, monkeypatch):
    ticks = itertools.count()
    for module in (crowd, answers):
        monkeypatch.setattr(module, "perf_counter", lambda: next(ticks) / 10_000)
    everyone = Crowd([worker := Worker(planner, NEVER)])
    everyone.update(ms=0)
    assert worker.thought > 0
    everyone.update(ms=2)
    assert 5 * tuning.GOAP_TIMED_SLICE < worker.thought < 25 * tuning.GOAP_TIMED_SLICE


def test_agents_join_and_leave(planner):
    first, second = Worker(planner, NEVER), Worker(planner, NEAR)
    everyone = Crowd([first, second, first])
    everyone.think(steps=100)
    with pytest.raises(InputError, match="only one crowd"):
        Crowd([first])
    everyone.remove(first)
    everyone.think(steps=100)
    assert list(everyone) == [second] and not first.is_thinking
    assert second.next_action().name == "eat"
    with pytest.raises(InputError, match="ms must be"):
        everyone.update(ms=-1)


def test_an_agent_does_not_start_what_another_has_just_made_impossible():
    store = WorldState(apples=1)

    def take(agent):
        store["apples"] -= 1
        agent.world["fed"] = True

    class Guest(Worker):
        def world_state(self):
            return self.world | store

    eat = Action("eat", {}, {"apples": "-= 1", "fed": True}, execute=take)
    planner = ActionPlanner([eat], {"apples": range(5)})
    Crowd(guests := [Guest(planner, NEAR) for _ in range(2)]).update()
    assert (store["apples"], [guest.world.get("fed") for guest in guests]) == (0, [True, None])
