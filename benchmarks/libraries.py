"""satplan's workers, loader, sums and symmetry finder beside the libraries that could replace them.

Needs loky, igraph and python-sat[pb]. Times are processor seconds.
"""

import random
import resource
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import igraph
import numpy as np
from pysat import card, pb
from report import table
from tasks import add_task_arguments, read_tasks

from satplan import load_problem
from satplan.analysis.symmetries import _Graph, find_symmetries
from satplan.rows import Rows
from satplan.solvers.cadical import Cadical
from satplan.solvers.pseudo_boolean import new_sum
from satplan.task import Task

WORK = """
def answer(report=None):
    return 42

def spin(report=None):
    return sum(range(10**9))  # one call that keeps the GIL for many seconds, as CaDiCaL does
"""
POOLS = {
    "satplan": (
        "from satplan.options import Limits; "
        "from satplan.runtime.workers.supervise import run_limited",
        "assert run_limited('work:answer').value == 42",
        "run_limited('work:spin', limits=Limits(time_limit=0.3))",
    ),
    "multiprocessing": (
        "import multiprocessing, time, work",
        "pool = multiprocessing.get_context('spawn').Pool(1); "
        "assert pool.apply_async(work.answer).get(3) == 42",
        "pool.apply_async(work.spin); time.sleep(0.3); pool.terminate()",
    ),
    "concurrent.futures": (
        "import concurrent.futures, multiprocessing, time, work",
        "pool = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context('spawn')); "
        "assert pool.submit(work.answer).result(3) == 42",
        "pool.submit(work.spin); time.sleep(0.3); pool.shutdown(cancel_futures=True)",
    ),
    "loky": (
        "import loky, time, work",
        "pool = loky.ProcessPoolExecutor(1); assert pool.submit(work.answer).result(3) == 42",
        "pool.submit(work.spin); time.sleep(0.3); pool.shutdown(kill_workers=True)",
    ),
}
KERNEL = """
import sys, time
from collections import namedtuple
from functools import partial
import numpy as np
{imports}
Tables = namedtuple("Tables", [f"t{{i}}" for i in range(20)], module=__name__)

@{decorator}
def first(tables):
    return tables.t0[0] + tables.t19[0]

tables = Tables(*np.ones((20, 8), np.int64))
call = {bind}
assert call() == 2

def microseconds():
    start = time.process_time()
    for _ in range(100_000):
        call()
    return (time.process_time() - start) * 10
"""
LOADERS = {
    "satplan": (
        "from satplan.runtime.native import Kernel",
        "Kernel",
        "first.bind(tables).compile().run",
    ),
    "numba": ("from numba import njit", "njit(cache=True, nogil=True)", "partial(first, tables)"),
}


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], object], runs: int = 3) -> str:
    def once() -> float:
        start = processor_seconds()
        work()
        return processor_seconds() - start

    return f"{min(once() for _ in range(runs)):.3f}"


def run_script(folder: Path, text: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    (folder / "script.py").write_text(text)
    command = [sys.executable, "script.py"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=check)


def workers(folder: Path) -> Iterator[list[object]]:
    (folder / "work.py").write_text(WORK)
    for name, (imports, call, stop) in POOLS.items():
        guarded = f"{imports}\nif __name__ == '__main__':\n    {call}\n"
        yield [
            name,
            timed(partial(run_script, folder, guarded), 7),
            timed(partial(run_script, folder, f"{guarded}    {stop}"), 1),
            "fails" if run_script(folder, f"{imports}\n{call}", False).returncode else "works",
        ]


def loaders(folder: Path) -> Iterator[list[object]]:
    yield ["numpy alone", timed(partial(run_script, folder, "import numpy"), 5), ""]
    for name, (imports, decorator, bind) in LOADERS.items():
        source = KERNEL.format(imports=imports, decorator=decorator, bind=bind)
        (folder / f"by_{name}.py").write_text(source)
        each = run_script(folder, f"import by_{name}; print(by_{name}.microseconds())").stdout
        yield [
            name,
            timed(partial(run_script, folder, f"import by_{name}"), 5),
            f"{float(each):.2f}",
        ]


def our_sum(weights: list[int], steps: int, bound: int, solver: Cadical) -> None:
    groups = Rows.sized(np.full(len(weights) // 50, 50), np.arange(len(weights)))
    total = new_sum(solver, np.array(weights), bound, groups)
    for _ in range(steps):
        total.add(solver.new_vars(len(weights)))
        solver.add_clause([total.at_most(bound)])


def their_sum(kind: str, weights: list[int], steps: int, bound: int, solver: Cadical) -> None:
    """Only the totalizer can grow. The others are encoded once, for the last step."""
    literals = solver.new_vars(steps, len(weights))
    flat, top = literals.ravel().tolist(), solver.num_vars
    if kind == "ITotalizer":
        tree = card.ITotalizer(literals[0].tolist(), bound, top)
        for step in literals[1:].tolist():
            tree.extend(step)
        encoded = tree.cnf
    elif kind == "CardEnc":
        encoded = card.CardEnc.atmost(flat, bound, top, encoding=card.EncType.kmtotalizer)
    else:
        encoded = pb.PBEnc.leq(flat, weights * steps, bound, top, encoding=pb.EncType.adder)
    solver.add_clauses(Rows.of(encoded.clauses))


def sums() -> Iterator[list[object]]:
    """20 steps of 500 actions, in ten groups of which a step has at most one action each."""
    costs = random.Random(0).choices(range(1, 1000), k=500)
    cases = {
        "length": ([1] * 500, 40, ["ITotalizer", "CardEnc"]),
        "cost": (costs, 20_000, ["PBEnc"]),
    }
    for case, (weights, bound, kinds) in cases.items():
        encoders = {"satplan": our_sum} | {kind: partial(their_sum, kind) for kind in kinds}
        for name, encode in encoders.items():
            solver = Cadical()
            seconds = timed(partial(encode, weights, 20, bound, solver), 1)
            yield [case, name, seconds, f"{solver.num_clauses:,}"]


def bliss(task: Task, found: list[np.ndarray]) -> None:
    """BLISS has no edge colours, so each kind of edge leaves a fact through a vertex of its own."""
    graph = _Graph(task)
    keys, port = np.unique(graph.used * 16 + graph.kinds, return_inverse=True)
    ports = graph.size + np.arange(len(keys))
    edges = np.vstack([np.c_[graph.users, ports[port]], np.c_[ports, keys // 16]])
    colours = np.unique(np.append(graph.colours, -1 - keys % 16), return_inverse=True)[1]
    whole = igraph.Graph(len(colours), edges.tolist())
    found[:] = map(np.array, whole.automorphism_group(color=colours.tolist()))


def orbits(size: int, permutations: list[np.ndarray]) -> int:
    least = np.arange(size)
    while any((least != least[image[:size]]).any() for image in permutations):
        for image in permutations:
            least = np.minimum(least, least[image[:size]])
    return len(np.unique(least))


def symmetries(listed: list) -> Iterator[list[object]]:
    for entry in listed:
        task, theirs = load_problem([entry.domain, entry.problem]).task, []
        ours = [symmetry.facts for symmetry in find_symmetries(task)]
        seconds = timed(partial(find_symmetries, task)), timed(partial(bliss, task, theirs))
        counts = (orbits(task.num_facts, found) for found in ([], ours, theirs))
        yield [entry.name, *seconds, *counts]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    listed = read_tasks(parser.parse_args())
    with TemporaryDirectory() as name:
        folder = Path(name)
        header = ["pool", "one call", "and a stop at 0.3 s", "without a main guard"]
        table("Workers", header, workers(folder))
        table("Loader", ["loader", "first call", "microseconds a call"], loaders(folder))
        # igraph would also import matplotlib, where that is installed.
        script = "import sys; sys.modules['matplotlib'] = None; import "
        imports = ("numpy", "numpy, igraph")
        rows = ([names, timed(partial(run_script, folder, script + names), 5)] for names in imports)
        table("Imports", ["modules", "seconds"], rows)
    table("Sums", ["bound", "encoder", "seconds", "clauses"], sums())
    header = ["task", "seconds", "BLISS's", "facts", "orbits", "BLISS's"]
    table("Symmetries", header, symmetries(listed))


if __name__ == "__main__":
    main()
