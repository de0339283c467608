"""`satplan.solve` on the five-block tower, whose answers are known."""

import pytest

import satplan

ENGINES = ["auto", "sat", "cpsat", "astar"]


@pytest.fixture
def tower(request):
    return request.config.rootpath / "encodings" / "blocks-world.toml"


@pytest.mark.parametrize("engine", ENGINES)
def test_five_moves_but_not_four(tower, engine):
    five = satplan.solve(tower, exactly=5, engine=engine, cross_check=True)
    assert (five.status, five.length, five.cross_check) == ("optimal", 5, "agrees")
    four = satplan.solve(tower, exactly=4, engine=engine, cross_check=True)
    assert (four.status, four.plan, four.cross_check) == ("no_plan", None, "agrees")


@pytest.mark.parametrize("engine", ENGINES)
def test_four_moves_with_e_on_the_table(tower, engine, tmp_path):
    start, goal = tower.read_text().split("\ngoal")
    changed = tmp_path / "e-on-table.toml"
    changed.write_text(f"{start}\ngoal{goal.replace('on(e, d)', 'on(e, table)')}")
    result = satplan.solve(changed, engine=engine)
    assert (result.status, result.length, result.lower_bound) == ("optimal", 4, 4)


def test_the_fewest_steps_are_not_reached_in_one_way_only(tower):
    result = satplan.solve(tower, objective="steps", unique=True)
    assert (len(result.steps), result.unique) == (5, False)


@pytest.mark.parametrize(
    "options",
    [
        {"require": [3]},
        {"exactly": -1},
        {"max_cost": "lots"},
        {"engine": "x"},
        {"proof": "refutation"},
    ],
)
def test_bad_options_are_input_errors(tower, options):
    with pytest.raises(satplan.InputError):
        satplan.solve(tower, **options)


def test_a_misspelt_option_is_not_ignored(tower):
    with pytest.raises(TypeError, match="did you mean 'at_most'"):
        satplan.solve(tower, atmost=4)


def test_a_stopped_run_leaves_no_draft_of_its_certificate(tower, tmp_path):
    (tmp_path / ".proof[1].0123abcd.tmp").touch()
    (tmp_path / ".other.0123abcd.tmp").touch()
    result = satplan.solve(tower, certificate=tmp_path / "proof[1]", memory_limit=1)
    assert result.status == "unknown"
    assert [path.name for path in tmp_path.iterdir()] == [".other.0123abcd.tmp"]


def test_a_stopped_export_writes_nothing(tower, tmp_path):
    assert satplan.export_pddl(tower, output=tmp_path, memory_limit=1) is None
    assert not list(tmp_path.iterdir())
