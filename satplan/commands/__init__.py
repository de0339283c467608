"""One module for each command: its result, its public function and its work.

The public function is marked `@command`. The command line builds `satplan NAME` from its signature,
and prints the result with `describe` of `satplan/render/NAME.py`. The work runs in a worker process
and imports what it needs there, so that the caller's process loads no numpy.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

from satplan.errors import InputError, did_you_mean
from satplan.frontends.load import Source, load_problem, path_of, without_enums
from satplan.options import SHARED, Declared, Engine, Limits, Objective, Query, Settings, declared
from satplan.runtime import log
from satplan.runtime.choices import Choices, choosing
from satplan.runtime.files import guard
from satplan.runtime.workers.supervise import Outcome, run_limited, stream_limited

_Params = ParamSpec("_Params")
_Answer = TypeVar("_Answer")

Report = Callable[[_Answer], None]
"""Takes the answer that stands if the work is stopped now."""

BOUNDS = tuple(name for name in declared(Query) if name != "objective")
QUERY, SETTINGS, LIMITS = (*declared(Query),), (*declared(Settings),), (*declared(Limits), "jobs")
_TAKE_TIME = ("solve", "validate", "explain", "check")


def command(*shared: str) -> Callable[[Callable[_Params, _Answer]], Callable[_Params, _Answer]]:
    """Declare which shared options a function takes in its `**options`, besides its own.

    Each call has its keywords checked and its outputs guarded before any work starts.
    """

    def declare(function: Callable[_Params, _Answer]) -> Callable[_Params, _Answer]:
        options = {**declared(function), **{name: SHARED[name] for name in shared}}
        known = {*options, *(function.__kwdefaults__ or ())}

        @wraps(function)
        def checked(*args: _Params.args, **given: _Params.kwargs) -> _Answer:
            for name in sorted(given.keys() - known):  # a misspelt bound must not be ignored
                raise TypeError(f"unknown option '{name}'{did_you_mean(name, known)}")
            given.update({name: options[name].checked(given[name]) for name in own & given.keys()})
            guard_outputs(args, given, options)
            return function(*args, **given)

        own = declared(function).keys()
        vars(checked)["options"] = options
        return checked

    return declare


def command_names() -> list[str]:
    from pkgutil import iter_modules

    return [module.name for module in iter_modules(__path__)]


def public_function(name: str) -> Any:
    """The function behind `satplan NAME`."""
    module = import_module(f"{__name__}.{name}")
    ours = (f for f in vars(module).values() if getattr(f, "__module__", "") == module.__name__)
    return next(function for function in ours if hasattr(function, "options"))


def guard_outputs(
    problem: Iterable[Any], given: Mapping[str, Any], options: Mapping[str, Declared]
) -> None:
    named = [(given[name], each.option) for name, each in options.items() if given.get(name)]
    read = [*problem, *(value for value, option in named if option.reads)]
    guard([(value, option.writes) for value, option in named if option.writes], files_among(read))


def files_among(sources: Iterable[Any]) -> list[str | Path]:
    return [path for path in map(path_of, sources) if path is not None]


class Request(NamedTuple):
    """A problem, with the shared options that were given for it."""

    problem: Sequence[Source]
    query: Query
    settings: Settings
    limits: Limits

    @staticmethod
    def of(problem: Sequence[Source], options: Mapping[str, Any]) -> "Request":
        problem = [without_enums(s) if isinstance(s, Mapping) else s for s in problem]
        return Request(problem, Query.of(options), Settings.of(options), Limits.of(options))

    @property
    def choices(self) -> Choices:
        seed = self.settings.seed
        is_repeatable = seed is not None and self.settings.jobs == 1
        return Choices(self.settings.solver.value, seed or 0, 0 if is_repeatable else None)

    def run(
        self, work: Callable[..., Any], *args: Any, progress: Callable[[Any], object] | None = None
    ) -> Outcome:
        """Call `work(problem, *args, report=...)` in a worker, under the limits."""
        with log.enabled(self.settings.verbose), choosing(self.choices):
            call = work, self.problem, *args
            outcome = run_limited(f"{__name__}:_work", call, self.limits, progress)
            log.say(outcome.message or "done")
        return outcome

    def run_brief(self, work: Callable[..., Any], *args: Any) -> Outcome:
        """For work that is done sooner than a worker starts: without limits, it runs here."""
        if self.limits != Limits():
            return self.run(work, *args)
        return Outcome(_work(work, self.problem, *args, report=lambda _: None))

    def stream(self, work: Callable[..., Any], *args: Any) -> Generator[Any, None, None]:
        """The same for a generator, which reports nothing."""
        call = work, self.problem, *args
        return stream_limited(f"{__name__}:_work", call, self.limits, self.choices)


def refuse_steps_by_solver(request: Request) -> None:
    """For the questions that rank a set of plans."""
    uses_solver = request.settings.engine in (Engine.SAT, Engine.CPSAT)
    if request.query.objective is Objective.STEPS and (uses_solver or request.settings.cross_check):
        raise InputError(
            "only state-space search ranks sets of plans by steps: "
            "use engine auto or astar, without a cross-check"
        )


def _work(work: Callable[..., Any], sources: Sequence[Source], *args: Any, **report: Any) -> Any:
    problem, name = load_problem(sources), work.__module__.removeprefix(f"{__name__}.")
    log.say(f"read the problem {problem.name!r} from {problem.model.path!r}")
    if problem.model.is_temporal and name not in _TAKE_TIME:
        cause = f"{name} has no meaning with durative actions or timed literals"
        raise InputError(
            f"{cause}; {', '.join(_TAKE_TIME)} and batch take them", problem.model.path
        )
    return work(problem, *args, **report)
