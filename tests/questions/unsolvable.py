"""Small problems without a plan, each for one reason."""


def pddl(declarations, actions, init, goal, objects=""):
    """An action is its name, parameters, precondition and effect."""
    schemas = "".join(
        f"(:action {name} :parameters ({parameters}) :precondition (and {needs})"
        f" :effect (and {effect}))"
        for name, parameters, needs, effect in actions
    )
    return (
        f"(define (domain d) {declarations} {schemas}) (define (problem p) (:domain d)"
        f" (:objects {objects}) (:init {init}) (:goal (and {goal})))"
    )


def timed(declarations, actions, init, goal):
    """An action is its name, the limits on its duration, its conditions and its effects."""
    schemas = "".join(
        f"(:durative-action {name} :duration (and {limits}) :condition (and {needs})"
        f" :effect (and {effect}))"
        for name, limits, needs, effect in actions
    )
    return pddl(declarations + schemas, [], init, goal)


def cellar(burning, init=""):
    """One match, and a repair of 5 by its light."""
    strike = "(at start (not (match))) (at start (lit)) (at end (not (lit)))"
    actions = [
        ("strike", burning, "(at start (match))", strike),
        ("mend", "(= ?duration 5)", "(over all (lit))", "(at end (mended))"),
    ]
    declarations = "(:predicates (match) (lit) (mended)) (:functions (burn))"
    return timed(declarations, actions, f"(match) {init}", "(mended)")


def facts(actions, init, goal):
    """An action is its name, precondition and effect, over the facts a to d."""
    actions = [(name, "", needs, effect) for name, needs, effect in actions]
    return pddl("(:predicates (a) (b) (c) (d))", actions, init, goal)


def tank(refill, goal="(flown)"):
    actions = [("fill", "", *refill), ("fly", "", "(>= (fuel) 15)", "(flown)")]
    declarations = "(:predicates (flown)) (:functions (fuel) (size))"
    return pddl(declarations, actions, "(= (fuel) 0) (= (size) 10)", goal)


def duel(mana, requires=()):
    return {
        "kind": "goap",
        "variables": {"mana": "0..10", "hp": "0..9"},
        "initial": {"mana": mana, "hp": 9},
        "goal": {"hp": 0},
        "actions": {"zap": {"requires": [*requires], "effects": {"mana": "-= 2", "hp": "-= 3"}}},
    }


def house(init, goal, objects="k - key"):
    """Three rooms. A lamp needs power, power a fuse, and each chest uses up a key."""
    return pddl(
        "(:types room key) (:predicates (at ?r - room) (door ?a ?b - room) (seen ?r - room)"
        " (lit) (power) (fuse) (has ?k - key) (opened ?r - room))",
        [
            ("go", "?a ?b - room", "(at ?a) (door ?a ?b)", "(not (at ?a)) (at ?b)"),
            ("look", "?r - room", "(at ?r) (lit)", "(seen ?r)"),
            ("light", "", "(power)", "(lit)"),
            ("connect", "", "(fuse)", "(power)"),
            ("open", "?r - room ?k - key", "(at ?r) (has ?k)", "(not (has ?k)) (opened ?r)"),
        ],
        f"(at a) (door a b) (door b a) (door b c) {init}",
        goal,
        f"a b c - room {objects}",
    )


def truck(init, goal="(at c)"):
    """The way from a to c takes 12 of fuel, and the two crates weigh 11."""
    return pddl(
        "(:predicates (at ?p) (road ?a ?b) (loaded ?c) (crate ?c))"
        " (:functions (fuel) (length ?a ?b) (load) (capacity) (weight ?c))",
        [
            (
                "drive",
                "?a ?b",
                "(at ?a) (road ?a ?b) (>= (fuel) (length ?a ?b))",
                "(not (at ?a)) (at ?b) (decrease (fuel) (length ?a ?b))",
            ),
            (
                "lift",
                "?c",
                "(crate ?c) (not (loaded ?c)) (<= (+ (load) (weight ?c)) (capacity))",
                "(loaded ?c) (increase (load) (weight ?c))",
            ),
        ],
        "(at a) (road a b) (road b c) (= (length a b) 7) (= (length b c) 5) (= (load) 0)"
        f" (crate x) (crate y) (= (weight x) 4) (= (weight y) 7) {init}",
        goal,
        "a b c x y",
    )


def workshop(logs, ore, init="(saw)", goal="(>= (tables) 1)"):
    """A table takes 5 planks and 3 nails. A log gives 2 planks, and an ore 1 nail."""
    return pddl(
        "(:predicates (saw)) (:functions (logs) (ore) (planks) (nails) (tables))",
        [
            ("cut", "", "(saw) (>= (logs) 1)", "(decrease (logs) 1) (increase (planks) 2)"),
            ("forge", "", "(>= (ore) 1)", "(decrease (ore) 1) (increase (nails) 1)"),
            (
                "build",
                "",
                "(>= (planks) 5) (>= (nails) 3)",
                "(decrease (planks) 5) (decrease (nails) 3) (increase (tables) 1)",
            ),
        ],
        f"(= (logs) {logs}) (= (ore) {ore}) (= (planks) 0) (= (nails) 0) (= (tables) 0) {init}",
        goal,
    )


def hops(start, goal):
    actions = [("up", "", "", "(increase (x) 4)"), ("down", "", "", "(decrease (x) 6)")]
    return pddl("(:functions (x))", actions, f"(= (x) {start})", goal)


def shop(coins, most=1_000_000, /, **goal):
    return {
        "kind": "goap",
        "variables": {"coins": {"min": 0, "max": most}, "gems": {"min": 0, "max": 2}},
        "initial": {"coins": coins, "gems": 0},
        "goal": goal or {"crown": True},
        "actions": {
            "buy_gem": {"effects": {"coins": "-= 450", "gems": "+= 1"}},
            "make_crown": {"requires": {"gems": ">= 2"}, "effects": {"crown": True}},
            "make_tiara": {"requires": {"gems": ">= 1", "mould": True}, "effects": {"tiara": True}},
        },
    }
