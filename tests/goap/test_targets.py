import random

import pytest

import satplan
from satplan import InputError
from satplan.goap import Action, ActionPlanner, Agent, Goal, Targets, warm_up


def arena(enemies):
    warm_up()
    shot = {"hp[e]": "-= 1", "ammo": "-= 1"}
    actions = [
        Action("go", {}, {"at": "to"}, 2, parameters={"to": "spot"}),
        Action("reload", {"at": "base"}, {"ammo": 3}),
        Action("shoot", "at == e", shot, parameters={"e": "enemy"}),
        Action("bomb", "ammo == 3", {"for": {"e": "enemy"}, "hp[e]": "-= 1"}, 7),
        Action("cheer", "all(hp[e] == 0 for e in enemy) and len(enemy) > 0", {"won": True}),
    ]
    is_open = isinstance(enemies, Targets)
    objects = {"enemy": enemies, "spot": ["base", *(["enemy"] if is_open else enemies)]}
    return ActionPlanner(
        actions, {"at": "spot", "ammo": range(4), "hp[enemy]": range(3)}, objects=objects
    )


def test_targets_that_come_and_go_are_as_good_as_new_tables():
    planner, rng = arena(Targets(room=3)), random.Random(0)
    tables, names = planner._build().workspaces, ["orc", "imp-2", 17, "bat", "elf"]
    for _ in range(14):
        present = planner.targets("enemy")
        if len(present) > rng.randint(1, 2):
            planner.remove_target(rng.choice(present))
        else:
            planner.add_target("enemy", rng.choice(names))
        present = planner.targets("enemy")
        hp = {name: rng.randint(0, 2) for name in present}
        state = {"at": rng.choice(["base", *present]), "ammo": rng.randint(0, 3)}
        fixed, last = arena(present), present[-1]
        for goal in (
            {"won": True},
            {"hp": 0},
            {f"hp[{last}]": 0, "at": last},
            {"at": f"!= {last}"} if last != 17 else {},
        ):
            expected = fixed.plan(state | {"hp": hp}, goal).cost
            flat = state | {f"hp[{name}]": hp.get(name, 1) for name in names}
            for given in (state | {"hp": hp}, flat):
                result = planner.plan(given, goal)
                assert result.cost == expected
                assert planner.reaches(given, result.plan, goal)
    assert planner._build().workspaces is tables


def test_names_show_wherever_a_target_does():
    planner = arena(Targets(["orc"], room=1))
    planner.add_target("enemy", "imp")  # beyond the room
    state = {"at": "base", "ammo": 1, "hp": {"orc": 0, "imp": 1}}
    result = planner.plan(state, "hp[imp] == 0")
    assert [action.name for action in result.plan] == ["go(imp)", "shoot(imp)"]
    assert planner.trace(state, result.plan)[1].state == {
        "at": "imp",
        "ammo": 0,
        "hp[orc]": 0,
        "hp[imp]": 0,
    }
    assert set(planner.conditions) == {"at", "ammo", "hp[orc]", "hp[imp]", "won"}
    assert satplan.solve(planner.problem(state, {"won": True}), jobs=1).cost == 4
    with pytest.raises(InputError, match=r"'hp\[imp\]' needs a value"):
        planner.plan(state | {"hp": {"orc": 0}}, {"won": True})
    with pytest.raises(InputError, match=r"did you mean 'hp\[imp\]'"):
        planner.plan(state, {"hp[impp]": 0})
    for kind, name in [("enemies", "x"), ("enemy", "base"), ("enemy", "two words")]:
        with pytest.raises(InputError):
            planner.add_target(kind, name)
    planner.remove_target("imp")
    for goal in ({"hp[imp]": 0}, {"hp": {"imp": 0}}, "hp[imp] == 0", {"at": "imp"}):
        assert planner.plan(state, goal, costs={"go(imp)": 1}).status == "unsolvable"
    assert not planner.reaches(state, result.plan, {})


class Soldier(Agent):
    def __init__(self, planner, **distances):
        super().__init__(planner)
        self.distances, self.aborted = distances, []
        self.world = {"at": "base", "ammo": 3, "hp": dict.fromkeys(distances, 1)}

    def world_state(self):
        return self.world

    def goal(self):
        return [Goal(name, {f"hp[{name}]": 0}) for name in self.distances]


def test_each_agent_has_its_own_costs_and_outlives_its_target():
    planner = arena(Targets(["orc", "imp"]))
    go = planner.action("go")
    go.cost = lambda agent, to: agent.distances.get(to)
    go.on_abort = lambda agent, to: agent.aborted.append(to)
    one, other = Soldier(planner, orc=1, imp=3), Soldier(planner, orc=3, imp=1)
    assert [each.next_action().name for each in (one, other)] == ["go(orc)", "go(imp)"]
    one.world["at"] = "orc"
    planner.remove_target("orc")
    assert (one.next_action().name, one.aborted) == ("go(imp)", ["orc"])
    assert (other.next_action().name, other.aborted) == ("go(imp)", [])
    planner.add_target("enemy", "bat")  # in the orc's slot
    one.world["hp"]["bat"] = 0
    assert planner.plan(one.world, {"at": "bat"}, agent=one).status == "unsolvable"


def test_setting_out_from_a_target_that_is_gone():
    walk = Action("walk", {}, {"at": "to"}, parameters={"here": "at", "to": "spot"})
    objects = {"tree": Targets(["oak", "elm"], 2), "rock": Targets(["flint"], 1)}
    objects["spot"] = ["home", "tree", "rock"]
    planner = ActionPlanner([walk], {"at": "spot"}, objects=objects)
    for name in (gone := ["oak", "elm", "flint"]):
        planner.remove_target(name)
    for state in ({"at": name} for name in gone):
        plan = planner.plan(state, {"at": ["home", "elm"]}).plan
        assert [action.name for action in plan] == ["walk(None, home)"]
        assert planner.reaches(state, plan, {"at": "home"})
        assert planner.plan(state, {"at": "elm"}).status == "unsolvable"
        assert not planner.reaches(state, [], {"at": "elm"})
