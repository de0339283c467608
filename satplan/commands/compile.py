"""`satplan.warm_up`, and the same work for a build."""

from contextlib import ExitStack
from pathlib import Path

from satplan import tuning
from satplan.commands import command
from satplan.errors import SatplanError
from satplan.options import available_cores
from satplan.runtime.workers import Worker


@command()
def warm_up() -> None:
    """Compile any search code that is not compiled yet, so that no run has to wait."""
    compile_kernels(None)


def compile_kernels(folder: Path | None) -> None:
    """Fill the user's cache. If there is a folder, leave a copy of every kernel there, and no more.

    One worker lists the kernels. Any that is free compiles the largest of those that are left.
    """
    waiting: list[tuple[int, str, bytes]] = []
    names, failures = set(), []
    with ExitStack() as stack:
        workers = [Worker() for _ in range(min(available_cores(), tuning.COMPILING_WORKERS))]
        for worker in workers:
            stack.callback(worker.kill)
        workers[0].start("satplan.precompile:send_layouts")
        while waiting or any(worker.is_running for worker in workers):
            for worker in workers:
                if waiting and not worker.is_running:
                    _, name, layout = waiting.pop()
                    names.add(name)
                    worker.start("satplan.precompile:compile_layout", (layout, folder))
                try:
                    if isinstance(message := worker.receive(tuning.SHORTEST_PAUSE), list):
                        waiting = sorted(waiting + message)
                except SatplanError as error:  # one bad kernel must not cost the others
                    failures.append(error)
    if failures:
        raise failures[0]
    if folder is not None:
        for path in folder.glob("*.bin"):
            if path.name not in names:
                path.unlink()
