"""Work runs in child processes, so that limits hold even inside a call that never returns.

Names load on first use: the command line calls `prestart` before it has imported anything else.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from satplan.runtime.workers.channel import Channel as Channel
    from satplan.runtime.workers.supervise import Outcome as Outcome
    from satplan.runtime.workers.supervise import Stop as Stop
    from satplan.runtime.workers.supervise import Stream as Stream
    from satplan.runtime.workers.supervise import cancelled_when as cancelled_when
    from satplan.runtime.workers.supervise import run_limited as run_limited
    from satplan.runtime.workers.worker import Finished as Finished
    from satplan.runtime.workers.worker import Worker as Worker
    from satplan.runtime.workers.worker import WorkerDied as WorkerDied
    from satplan.runtime.workers.worker import prestart as prestart
    from satplan.runtime.workers.worker import wait as wait
    from satplan.runtime.workers.worker import warm_spare as warm_spare

_MODULES = {
    "channel": ("Channel",),
    "supervise": ("Outcome", "Stop", "Stream", "cancelled_when", "run_limited"),
    "worker": ("Finished", "Worker", "WorkerDied", "prestart", "wait", "warm_spare"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(name)
