"""Runs a batch's work on Dask. Texts travel with each call, so no file system is shared."""

import logging
import pickle
import time
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from satplan import __version__, tuning
from satplan.errors import InputError
from satplan.runtime.files import write_atomically
from satplan.runtime.workers import cancelled_when

try:
    import dask
    from distributed import Client, KilledWorker, Security, get_worker
except ImportError:
    raise InputError("--scheduler needs Dask: pip install 'satplanner[dask]'") from None

_TLS = "distributed.comm.tls in Dask's configuration"


class ClusterExecutor:
    def __init__(self, address: str) -> None:
        self._address = address
        try:
            if address.startswith("tls://"):
                _require_certificate()
            self._client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        self._threads, self._counted_at = -1, -tuning.RECOUNT_SECONDS

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at >= tuning.RECOUNT_SECONDS:
            try:
                before, self._threads = self._threads, sum(self._client.nthreads().values())
            except Exception as error:  # which one depends on how far the client has shut down
                raise self._lost(error) from None
            if before and not self._threads:
                logging.getLogger("satplan").warning("Waiting for a worker at %s.", self._address)
            self._counted_at = time.monotonic()
        return 4 * self._threads + 4  # a backlog hides latency, and makes adaptive clusters grow

    def submit(self, call: partial[Any]) -> Any:
        def unpack(pickled: bytes, version: str) -> Any:
            """Dask sends a local function by value, so this much runs even without satplan."""
            try:
                if (found := __import__("satplan").__version__) != version:
                    raise ImportError(f"it has {found}")
                work = pickle.loads(pickled)
            except Exception as error:
                return ImportError(f"{get_worker().address} lacks satplan {version} ({error})")
            return work()

        pickled = pickle.dumps(partial(_run_remotely, call))
        try:
            return self._client.submit(unpack, pickled, __version__, pure=False)
        except Exception as error:
            raise self._lost(error) from None

    def close(self) -> None:
        log = logging.getLogger("distributed.client")
        level = log.level
        log.setLevel(logging.CRITICAL)  # a reconnection cut short would log its traceback
        try:
            self._client.close()
        finally:
            log.setLevel(level)

    def result(self, future: Any) -> Any:
        try:
            outcome = future.result()
        except KilledWorker:
            return "every Dask worker that took this problem died"
        except (CancelledError, OSError) as error:
            raise self._lost(error) from None
        finally:
            future.release()
        if isinstance(outcome, ImportError):
            raise InputError(f"the Dask worker {outcome}; install this version there, and resume")
        result, certificate = outcome
        if certificate is not None:
            with write_atomically(result.certificate) as file:
                file.write(certificate)
        return result

    def _lost(self, error: Exception) -> InputError:
        cause = f"lost the Dask cluster at {self._address} ({type(error).__name__})"
        return InputError(f"{cause}; run the same command again to resume")


def _require_certificate() -> None:
    """Dask's own errors name neither the missing setting nor the missing file."""
    security: Any = Security()  # type: ignore[no-untyped-call]
    try:
        context = security.get_connection_args("client")["ssl_context"]
    except OSError as error:
        raise ValueError(f"a file under {_TLS} cannot be used ({error})") from None
    if context is None and not dask.config.get("distributed.client.security-loader"):
        raise ValueError(f"TLS needs ca-file, client.cert and client.key under {_TLS}")


def _run_remotely(call: partial[Any]) -> tuple[Any, bytes | None]:
    """On a Dask worker: the call's result, and the content of its certificate."""
    worker: Any = get_worker()
    key = worker.get_current_task()

    def is_abandoned() -> bool:  # Dask cannot stop a running task, but it marks it
        return getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled"

    with TemporaryDirectory() as folder, cancelled_when(is_abandoned):
        proof, wanted = Path(folder, "certificate"), call.keywords.get("certificate")
        result = call(certificate=proof) if wanted else call()
        if getattr(result, "certificate", None):
            return replace(result, certificate=wanted), proof.read_bytes()
        return result, None
