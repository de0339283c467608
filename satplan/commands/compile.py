"""`satplan.warm_up`."""

from contextlib import ExitStack

from satplan import tuning
from satplan.commands import command
from satplan.options import available_cores
from satplan.runtime.workers import Worker


@command()
def warm_up() -> None:
    """Compile the kernels now, so that no run has to wait."""
    count = min(available_cores(), tuning.COMPILING_WORKERS)
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker.borrow()) for _ in range(count)]
        for number, worker in enumerate(workers):
            worker.start("satplan.precompile:warm_up_share", (number, count))
        for worker in workers:
            worker.receive()
