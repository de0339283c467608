"""A planner whose every answer can be checked.

Each name is imported when it is first used, so that a command pays only for what it runs.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_EXPORTS = {
    "batch.results_file": ["export_csv", "read_rows"],
    "batch.run": ["run_batch"],
    "commands.actions": ["ActionUsage", "action_usage"],
    "commands.check": ["Verdict", "check"],
    "commands.compile": ["warm_up"],
    "commands.count": ["Count", "count"],
    "commands.decode": ["decode"],
    "commands.encode": ["encode"],
    "commands.explain": ["explain"],
    "commands.explore": ["explore"],
    "commands.export": ["export_pddl"],
    "commands.plans": ["RankedPlan", "plans"],
    "commands.solve": ["solve"],
    "commands.validate": ["validate"],
    "errors": ["InputError", "InternalError", "SatplanError"],
    "explanation": ["Explanation"],
    "frontends.load": ["load_problem"],
    "frontends.plan_text": ["UnreadablePlan"],
    "model.replay": ["Validation"],
    "options": ["Encoding", "Engine", "Objective", "Strategy"],
    "problem": ["Problem"],
    "render.json": ["to_json"],
    "render.report_page": ["write_batch_page", "write_comparison_page"],
    "render.solve_page": ["write_html"],
    "render.solve": ["write_plan"],
    "results": ["CrossCheck", "Result", "Status", "TimedAction"],
    "results.batch": ["BatchSummary", "Row"],
    "results.exploration": ["Exploration"],
}

if TYPE_CHECKING:  # the same names, for type checkers and editors
    from satplan.batch.results_file import export_csv as export_csv
    from satplan.batch.results_file import read_rows as read_rows
    from satplan.batch.run import run_batch as run_batch
    from satplan.commands.actions import ActionUsage as ActionUsage
    from satplan.commands.actions import action_usage as action_usage
    from satplan.commands.check import Verdict as Verdict
    from satplan.commands.check import check as check
    from satplan.commands.compile import warm_up as warm_up
    from satplan.commands.count import Count as Count
    from satplan.commands.count import count as count
    from satplan.commands.decode import decode as decode
    from satplan.commands.encode import encode as encode
    from satplan.commands.explain import explain as explain
    from satplan.commands.explore import explore as explore
    from satplan.commands.export import export_pddl as export_pddl
    from satplan.commands.plans import RankedPlan as RankedPlan
    from satplan.commands.plans import plans as plans
    from satplan.commands.solve import solve as solve
    from satplan.commands.validate import validate as validate
    from satplan.errors import InputError as InputError
    from satplan.errors import InternalError as InternalError
    from satplan.errors import SatplanError as SatplanError
    from satplan.explanation import Explanation as Explanation
    from satplan.frontends.load import load_problem as load_problem
    from satplan.frontends.plan_text import UnreadablePlan as UnreadablePlan
    from satplan.model.replay import Validation as Validation
    from satplan.options import Encoding as Encoding
    from satplan.options import Engine as Engine
    from satplan.options import Objective as Objective
    from satplan.options import Strategy as Strategy
    from satplan.problem import Problem as Problem
    from satplan.render.json import to_json as to_json
    from satplan.render.report_page import write_batch_page as write_batch_page
    from satplan.render.report_page import write_comparison_page as write_comparison_page
    from satplan.render.solve import write_plan as write_plan
    from satplan.render.solve_page import write_html as write_html
    from satplan.results import CrossCheck as CrossCheck
    from satplan.results import Result as Result
    from satplan.results import Status as Status
    from satplan.results import TimedAction as TimedAction
    from satplan.results.batch import BatchSummary as BatchSummary
    from satplan.results.batch import Row as Row
    from satplan.results.exploration import Exploration as Exploration
else:
    _HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'satplan' has no attribute {name!r}")
        return getattr(import_module(f"satplan.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]


if "IPython" in sys.modules:  # results lie below the renderers, so cannot display themselves
    import_module("satplan.render.notebook").register()
