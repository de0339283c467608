"""`satplan.warm_up`."""

from contextlib import ExitStack

from satplan.api.options import available_cores
from satplan.runtime.workers import Worker

_MOST_WORKERS = 4


def warm_up() -> None:
    """Compile every kernel now, so that no later run waits for the compiler. It is needed once."""
    count = min(available_cores(), _MOST_WORKERS)
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker.borrow()) for _ in range(count)]
        for number, worker in enumerate(workers):
            worker.start("satplan.answers.warm_up:warm_up_share", (number, count))
        for worker in workers:
            worker.receive()
