"""A real Dask cluster on loopback. Its workers' working directory holds none of the files."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

import satplan
from tests.batch.problems import ENGLISH, NO_PLAN, PHRASES, costs, rows, write, write_tower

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


def test_replies_and_their_phrases_travel_to_the_workers(cluster, folder):
    write("words.toml", PHRASES)
    write("m.csv", f"problem,plan\ncorridor/p1.pddl,{ENGLISH}\ncorridor/p1.pddl,{NO_PLAN}\n")
    options = {"scheduler": cluster[0], "phrases": "words.toml", "grade_only": True}
    satplan.run_batch("m.csv", output="out.jsonl", **options)
    assert [row["grade"] for row in rows()] == ["valid", "invalid"]


def make_certificates(folder):
    """With the manual's own commands and configuration. Returns the environment that uses them."""
    manual = Path(satplan.__file__).parents[1].joinpath("docs", "batch.md").read_text()
    command, configuration = re.search(r"(?s)sh\n(openssl.*?)```.*?yaml\n(.*?)```", manual).groups()
    write(folder / "tls.yaml", configuration.replace("/secrets", str(folder)))
    subprocess.run(command.replace("/secrets/", ""), shell=True, cwd=folder, check=True)
    return os.environ | {"DASK_CONFIG": str(folder / "tls.yaml")}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_cluster_with_tls_serves_only_those_with_its_certificate(folder):
    ours, strangers = (make_certificates(folder / name) for name in ("ours", "strangers"))
    contact = folder / "ours" / "scheduler.json"

    def start(program, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *options]
        command += [f"--host={LOOPBACK}", "--no-dashboard", f"--dashboard-address={LOOPBACK}:0"]
        process = cleanup.enter_context(subprocess.Popen(command, cwd=contact.parent, env=ours))
        cleanup.callback(process.kill)
        return process

    def batch(environment):
        command = [sys.executable, "-m", "satplan", "batch", "towers", "-o", "out.jsonl"]
        command += ["--scheduler", address]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    with ExitStack() as cleanup:
        scheduler = start("scheduler", "--protocol=tls", "--port=0", f"--scheduler-file={contact}")
        while not (contact.exists() and contact.read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.02)
        address = json.loads(contact.read_text())["address"]
        assert address.startswith(f"tls://{LOOPBACK}:")
        start("worker", address, "--nthreads=1", "--no-nanny")
        without = os.environ | {"DASK_CONFIG": str(folder / "none.yaml")}
        for environment, cause in ((without, "distributed.comm.tls"), (strangers, "certificate")):
            refused = batch(environment)
            assert refused.returncode == 2, refused.stderr
            assert cause in refused.stderr
            assert "Traceback" not in refused.stderr
        assert batch(ours).returncode == 0
    assert costs() == [(f"t{cost}.toml", cost) for cost in (1, 2, 3)]
