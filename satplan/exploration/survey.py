"""Count the states if there are few enough, else sample them; then check what was found."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf
from random import Random

import numpy as np

from satplan import tuning
from satplan.errors import InputError, InternalError
from satplan.exploration import Budget, Wanted
from satplan.exploration.sampling import Sampler
from satplan.frontends.levels import starting_from
from satplan.options import Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import CrossCheck
from satplan.results.exploration import Exploration, ExploreStatus
from satplan.results.words import action_noun, in_any_order, plural
from satplan.runtime.scheduler import finish, within
from satplan.search.census import NO_WAY, Census
from satplan.search.nodes import path_to
from satplan.search.simulation import Simulation
from satplan.search.space import is_exact
from satplan.solving import solve_problem
from satplan.transforms.constraints import enforce
from satplan.transforms.fencing import ALLOWED, fence
from satplan.transforms.monitors import pose_unenforced
from satplan.verify.state_counts import count_states


class Survey:
    """Paths are in the numbers of the posed task, and lead from the start."""

    def __init__(
        self,
        problem: Problem,
        query: Query,
        settings: Settings,
        report: Callable[[Exploration], None],
    ) -> None:
        self._original, self._problem = problem, problem.under(query)
        self._query, self._settings, self._report = query, settings, report
        self._posed = enforce(fence(pose_unenforced(problem, query)[0]))
        names = self._posed.task.fact_names
        has_fence = self._problem.task.constraints and ALLOWED in names
        self._allowed = names.index(ALLOWED) if has_fence else None
        self._remembers = bool(query.require) or any(
            each.kind not in ("always", "never") for each in self._problem.task.constraints
        )
        self.result = Exploration(ExploreStatus.UNKNOWN, query=query, kind=problem.kind)

    def run(self, wanted: Wanted | None, budget: Budget, suffix: str) -> Exploration:
        if wanted and self._remembers:
            raise InputError(
                "a new level has no past, so only --always, --never and --forbid apply"
            )
        start = time.perf_counter()
        if census := self._counted(budget):
            path = self._read_off(census, wanted)
        else:
            seconds: float = tuning.SAMPLING_SECONDS
            if budget.seconds is not None:
                seconds = start + budget.seconds - time.perf_counter()
            path = self._sampled(wanted, seconds)
        if wanted and path:
            self._make_level(*path, wanted, suffix)
        return self.result

    def _note(self, **findings: object) -> None:
        self.result = replace(self.result, **findings)  # type: ignore[arg-type]
        self._report(self.result)

    def _counted(self, budget: Budget) -> Census | None:
        census = Census(self._posed.task, self._allowed, self._settings.unordered)
        deadline, reason = time.perf_counter() + budget.counting_seconds, None
        while not (census.ending or reason):
            census.run_for(tuning.SLICE)
            if not is_exact(census.data.space):
                reason = "states are counted only where the numbers are whole and fit 62 bits"
            elif census.num_states > budget.states:
                reason = f"the space is too large to count: it has over {budget.states:,} states"
            elif not census.ending and (
                census.megabytes > budget.megabytes or time.perf_counter() > deadline
            ):
                reason = (
                    f"the space is too large to count: it has {census.num_states:,} states or more"
                )
            self._note(states_seen=census.num_states * is_exact(census.data.space), message=reason)
        return None if reason else census

    def _read_off(self, census: Census, wanted: Wanted | None) -> tuple[list[int], int] | None:
        """Note the counts and the trap. Returns the path to a level, and its distance."""
        distances, ways = census.from_the_goals()
        dead = np.flatnonzero(distances == NO_WAY)
        if len(dead):
            self._note_trap(path_to(census.data.nodes, int(dead[0])), True)
        by_distance = np.bincount(distances + 1, minlength=1)[1:].tolist()
        counts = {"states": len(distances), "dead_ends": len(dead), "distances": by_distance}
        self._check(counts, ExploreStatus.UNKNOWN if wanted else ExploreStatus.EXACT)
        if wanted is None:
            return None
        fits = ways == 1 if wanted.unique else ways > 0
        hardest_first = np.unique(distances[fits])[::-1].tolist() or [0]
        for moves in hardest_first if wanted.moves is None else [wanted.moves]:
            levels = np.flatnonzero(fits & (distances == moves))
            first = Random(wanted.seed).randrange(len(levels) or 1)
            for level in map(int, np.roll(levels, -first)):
                if not wanted.unordered or self._has_one_class(census, level):
                    return path_to(census.data.nodes, level), moves
        needs = f"needs exactly {plural(moves, action_noun(self._problem.kind))}"
        needs += " and has a single shortest plan" * wanted.unique + in_any_order(wanted.unordered)
        message = f"no state that can be reached {needs if by_distance else 'has a plan'}"
        self._note(status=ExploreStatus.NO_LEVEL, message=message)
        return None

    def _has_one_class(self, census: Census, level: int) -> bool:
        """Whether swaps lead between all its shortest plans. The census only compares actions."""
        from satplan.enumeration.swaps import Paths, unlike_paths

        task, distances = self._posed.task, census.data.distances
        known, node = [], level
        while distances[node]:
            action, node = census.ways_nearer(node)[0]
            known.append(action)
        state = task.trajectory(path_to(census.data.nodes, level))[-1]
        paths = Paths(level, census.ways_nearer, lambda node: not distances[node])
        return all(plan is None for plan in unlike_paths(task, state, paths, tuple(known)))

    def _check(self, counts: dict[str, object], status: ExploreStatus) -> None:
        """The reference keeps another record of the past, so it would count other states."""
        findings = {**counts, "status": status, "cross_check": CrossCheck.GAVE_UP}
        must_finish = self._settings.cross_check
        if must_finish:
            self._note(message="the cross-check did not finish")
        else:
            self._note(**findings)
        is_small = self.result.states_seen <= tuning.CHECKED_STATES
        if not self._remembers and (must_finish or is_small):
            seconds = inf if must_finish else tuning.LISTING_CHECK_SECONDS
            theirs = finish(within(seconds, count_states(self._problem, self._query)))
            trap = None if self.result.trap is None else len(self.result.trap)
            if theirs is not None and theirs != (*counts.values(), trap):
                raise InternalError(f"the reference counts {theirs}, and the census {counts}")
            if theirs is not None:
                findings |= {"cross_check": CrossCheck.AGREES, "checked_by": "astar"}
        self._note(**findings, message=None)

    def _sampled(self, wanted: Wanted | None, seconds: float) -> tuple[list[int], int] | None:
        seed = wanted.seed if wanted else 0
        sampler = Sampler(self._posed.task, self._settings, seconds, seed, self._allowed)
        if wanted is not None:
            level = sampler.level(wanted)
            found = "this is the hardest level that was found" if wanted.moves is None else ""
            self._add_message(found if level else "no such level was found")
            return level
        for trap, is_shortest in sampler.traps():
            self._note_trap(trap, is_shortest, status=ExploreStatus.SAMPLED)
        if self.result.trap is None:
            self._add_message(f"no dead end was found in {plural(sampler.solved, 'sample')}")
        return None

    def _add_message(self, message: str) -> None:
        self._note(message="; ".join(filter(None, (self.result.message, message))))

    def _note_trap(self, path: Sequence[int], is_shortest: bool, **more: object) -> None:
        names = [self._problem.task.action_names[a] for a in self._posed.plan_back(path)]
        replayed = (self._original if self._remembers else self._problem).replay(names)
        if replayed.failed_step and not (self._remembers and replayed.failed_step == len(names)):
            raise InternalError(f"the trap fails replay: {replayed.reason}")
        self._note(trap=names, trap_is_shortest=is_shortest, **more)

    def _make_level(self, path: list[int], moves: int, wanted: Wanted, suffix: str) -> None:
        """The level is read back from its text and solved, so that its claims hold as written."""
        task = replace(self._problem.task, constraints=())  # the path has kept to them
        state = Simulation(task, self._posed.plan_back(path)).ends()[1]
        text, copy = starting_from(self._problem, self._original.sources, state, suffix)
        query = replace(self._query, objective=Objective.LENGTH)
        level = solve_problem(copy, query, replace(self._settings, unique=wanted.unique))
        if level.status != "optimal" and level.plan is not None:
            self._add_message(f"the level was not proved: {level.message}")
            return
        if level.length != moves or (wanted.unique and not level.unique):
            raise InternalError(f"a level of {moves} moves is {level.status} with {level.length}")
        status = ExploreStatus.SAMPLED if self.result.states is None else ExploreStatus.EXACT
        self._note(status=status, level=level, level_text=text)
