"""A planner whose every answer can be checked.

Each name is imported when it is first used, so that a command pays only for what it runs.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_EXPORTS = {
    "solve": "api.solve",
    "count": "api.count",
    "plans": "api.plans",
    "action_usage": "api.usage",
    "explain": "api.explain",
    "validate": "api.validate",
    "check": "api.check",
    "encode": "api.encode",
    "decode": "api.encode",
    "export_pddl": "api.export",
    "warm_up": "api.warm_up",
    "run_batch": "batch.run",
    "read_rows": "batch.results_file",
    "export_csv": "batch.spreadsheet",
    "load_problem": "frontends.load",
    "to_json": "render.json",
    "write_plan": "render.plan_file",
    "write_html": "render.result_page",
    "write_batch_page": "render.batch_page",
    "write_comparison_page": "render.batch_page",
    "Problem": "model.problem",
    "Objective": "options",
    "Engine": "options",
    "Encoding": "options",
    "Result": "results",
    "Status": "results",
    "CrossCheck": "results",
    "Validation": "model.plans",
    "Verdict": "results.verdict",
    "Count": "results.count",
    "RankedPlan": "results.ranked_plan",
    "ActionUsage": "results.usage",
    "Explanation": "results.explanation",
    "Row": "results.batch",
    "BatchSummary": "results.batch",
    "SatplanError": "errors",
    "InputError": "errors",
    "InternalError": "errors",
}

if TYPE_CHECKING:  # the same names, for type checkers and editors
    from satplan.api.check import check as check
    from satplan.api.count import count as count
    from satplan.api.encode import decode as decode
    from satplan.api.encode import encode as encode
    from satplan.api.explain import explain as explain
    from satplan.api.export import export_pddl as export_pddl
    from satplan.api.plans import plans as plans
    from satplan.api.solve import solve as solve
    from satplan.api.usage import action_usage as action_usage
    from satplan.api.validate import validate as validate
    from satplan.api.warm_up import warm_up as warm_up
    from satplan.batch.results_file import read_rows as read_rows
    from satplan.batch.run import run_batch as run_batch
    from satplan.batch.spreadsheet import export_csv as export_csv
    from satplan.errors import InputError as InputError
    from satplan.errors import InternalError as InternalError
    from satplan.errors import SatplanError as SatplanError
    from satplan.frontends.load import load_problem as load_problem
    from satplan.model.plans import Validation as Validation
    from satplan.model.problem import Problem as Problem
    from satplan.options import Encoding as Encoding
    from satplan.options import Engine as Engine
    from satplan.options import Objective as Objective
    from satplan.render.batch_page import write_batch_page as write_batch_page
    from satplan.render.batch_page import write_comparison_page as write_comparison_page
    from satplan.render.json import to_json as to_json
    from satplan.render.plan_file import write_plan as write_plan
    from satplan.render.result_page import write_html as write_html
    from satplan.results import CrossCheck as CrossCheck
    from satplan.results import Result as Result
    from satplan.results import Status as Status
    from satplan.results.batch import BatchSummary as BatchSummary
    from satplan.results.batch import Row as Row
    from satplan.results.count import Count as Count
    from satplan.results.explanation import Explanation as Explanation
    from satplan.results.ranked_plan import RankedPlan as RankedPlan
    from satplan.results.usage import ActionUsage as ActionUsage
    from satplan.results.verdict import Verdict as Verdict
else:
    __all__ = list(_EXPORTS)

    def __getattr__(name: str) -> object:
        if name not in _EXPORTS:
            raise AttributeError(f"module 'satplan' has no attribute {name!r}")
        return getattr(import_module(f"satplan.{_EXPORTS[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_EXPORTS]


if "IPython" in sys.modules:  # results lie below the renderers, so cannot display themselves
    import_module("satplan.render.notebook").register()
