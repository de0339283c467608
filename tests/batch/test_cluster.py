"""A real Dask cluster on loopback. Its workers' working directory holds none of the files."""

import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import satplan
from tests.batch.problems import costs, rows, write, write_tower

distributed = pytest.importorskip("distributed")
LOOPBACK = "127.0.0.1"


@pytest.fixture
def cluster(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("elsewhere"), 2) as started:
        yield started


@contextmanager
def start_cluster(elsewhere, size):
    with distributed.LocalCluster(
        n_workers=0, host=LOOPBACK, scheduler_port=0, dashboard_address=f"{LOOPBACK}:0"
    ) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", f"--host={LOOPBACK}"]
        workers = [subprocess.Popen(command, cwd=elsewhere) for _ in range(size)]
        try:
            if size:
                cluster.wait_for_workers(size, timeout=120)
            yield cluster.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_batch_survives_the_death_of_a_worker(cluster, folder):
    address, workers = cluster

    def kill_one(summary, total):
        if summary.total.problems == 3:
            workers[0].kill()

    for number in range(20):
        write_tower(f"many/t{number}.toml", 2)
    satplan.run_batch("many", output="out.jsonl", scheduler=address, progress=kill_one)
    assert workers[0].wait(timeout=30) != 0
    assert costs() == sorted((f"t{number}.toml", 2) for number in range(20))

    write("p.plan", "(go r0 r1)")
    write("bad.toml", "kind = 3 3")
    write("m.csv", "problem,plan\ncorridor/p1.pddl,p.plan\nbad.toml,\nmissing.toml,\n")
    satplan.run_batch("m.csv", output="m.jsonl", scheduler=address, certificates="proofs")
    bad, graded, missing = sorted(rows("m.jsonl"), key=lambda row: row["problem"])
    assert bad["message"].startswith("bad.toml:1")
    assert missing["message"].startswith("missing.toml: cannot read")
    assert (graded["valid"], graded["gap"]) == (True, 0)
    proof = Path(graded["certificate"])
    assert satplan.check(graded["problem"], certificate=proof).verdict == "checked"


@pytest.mark.parametrize(
    ("stand_in", "cause"),
    [
        ("raise ModuleNotFoundError('no satplan')", "no satplan"),
        ("__version__ = '0.0.1'", "it has 0.0.1"),
        (f"__version__ = '{satplan.__version__}'", "No module named 'satplan.batch'"),
    ],
)
def test_a_worker_without_this_satplan_is_named(folder, stand_in, cause):
    write("elsewhere/satplan/__init__.py", stand_in)
    with start_cluster(folder / "elsewhere", 1) as (address, _):
        message = rf"Dask worker tcp://{LOOPBACK}:\d+ lacks satplan .*{cause}"
        with pytest.raises(satplan.InputError, match=message):
            satplan.run_batch("towers", output="out.jsonl", scheduler=address)
    assert not rows()


def test_a_batch_says_that_it_waits_for_a_worker(folder, caplog):
    from satplan.batch.cluster import ClusterExecutor

    with start_cluster(folder, 0) as (address, _), closing(ClusterExecutor(address)) as executor:
        executor.capacity()
    assert f"Waiting for a worker at {address}" in caplog.text
