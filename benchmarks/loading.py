"""How fast clauses reach CaDiCaL: exists-steps are added until there are a million clauses."""

import time
from argparse import ArgumentParser
from statistics import median

from report import table
from tasks import add_task_arguments, read_tasks

from satplan import load_problem
from satplan.analysis.structure import Structure
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding
from satplan.solvers.cadical import Cadical

CLAUSES = 1_000_000


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    rates = {}
    for listed in read_tasks(parser.parse_args()):
        task, solver = load_problem([listed.domain, listed.problem]).task, Cadical()
        unrolling = Unrolling(solver, task, Structure(task), Encoding.EXISTS)
        start = time.process_time()
        while solver.num_clauses < CLAUSES:
            unrolling.extend()
        rates[listed.name] = solver.num_clauses / (time.process_time() - start) / 1e6
    rows = [*rates.items(), ("median", median(rates.values())), ("least", min(rates.values()))]
    table("Loading", ["task", "million clauses a second"], ([n, f"{r:.2f}"] for n, r in rows))


if __name__ == "__main__":
    main()
