"""Runs risky or heavy work in subprocesses that start on demand, can be killed, and stop when idle."""

import faulthandler
import os
import pkgutil
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, CancelledError, Future
from typing import Any
from weakref import WeakSet

_IDLE_SECONDS = 600
_GRACE_SECONDS = 5


class Busy(Exception):
    """The job got no process, or lost it to a shutdown. The job itself is not to blame."""


class Stalled(Exception):
    """The job ran out of time, and its process was killed."""


class Crashed(Exception):
    """The job's process died under it."""


class _Worker:
    """One subprocess. Each has a pebble pool to itself, so that its death cannot touch another's job."""

    def __init__(self) -> None:
        import multiprocessing

        import pebble

        # A fork would copy locks that the server's other threads hold.
        self._pool = pebble.ProcessPool(1, initializer=_follow_parent, context=multiprocessing.get_context("spawn"))
        self._job: Future[Any] = Future()
        self._lock = threading.Lock()  # A shutdown can stop it while its own thread starts a job, or stops it too.
        self._stopped = False
        self.idle_timer: threading.Timer | None = None

    def run(self, function: str, arguments: tuple[object, ...], timeout_seconds: float) -> Any:
        from pebble import ProcessExpired

        try:
            with self._lock:
                if self._stopped:
                    raise Busy
                self._job = self._pool.schedule(_call, (function, arguments, timeout_seconds))
        except (RuntimeError, OSError) as error:
            raise BrokenExecutor from error
        try:
            return self._job.result(timeout_seconds)
        except TimeoutError:
            raise Stalled from None
        except CancelledError:
            raise Busy from None
        except ProcessExpired as error:
            raise (Busy if error.exitcode == -signal.SIGTERM else Crashed) from None
        finally:
            self._job = Future()  # Lets go of the result.

    def stop(self) -> None:
        with self._lock:
            if self._stopped:
                return
            self._stopped = True
            self._job.cancel()
            self._pool.stop()  # type: ignore[no-untyped-call]
            self._pool.join()


class Pool:
    def __init__(self, idle_seconds: float = _IDLE_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self._changed = threading.Condition()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        _pools.add(self)

    def run(
        self, function: str, *arguments: object, processes: int, total_seconds: float, run_seconds: float | None = None
    ) -> Any:
        """Call "module:function" in a subprocess, which alone imports it. `total_seconds` includes the wait for one."""
        deadline = time.monotonic() + total_seconds
        for _ in range(processes + 1):
            worker = self._take(processes, deadline)
            healthy = True
            try:
                return worker.run(function, arguments, run_seconds or max(deadline - time.monotonic(), 0))
            except BrokenExecutor:  # It had died while idle, before it saw this job.
                healthy = False
            except (Busy, Stalled, Crashed):
                healthy = False
                raise
            finally:
                self._give_back(worker, healthy)
        raise Busy

    def stop(self) -> None:
        with self._changed:
            workers = [*self._idle, *self._busy]
            self._idle.clear()
            self._busy.clear()
            self._changed.notify_all()
        for worker in workers:
            worker.stop()

    def _take(self, processes: int, deadline: float) -> _Worker:
        with self._changed:
            if not self._changed.wait_for(lambda: len(self._busy) < processes, deadline - time.monotonic()):
                raise Busy
            # The one used last, so that a second process lives only while jobs overlap.
            worker = self._idle.pop() if self._idle else _Worker()
            if worker.idle_timer:
                worker.idle_timer.cancel()
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: _Worker, healthy: bool) -> None:
        with self._changed:
            keep = healthy and worker in self._busy
            self._busy.discard(worker)
            self._changed.notify()
            if keep:
                self._idle.append(worker)
                worker.idle_timer = threading.Timer(self._idle_seconds, self._retire, [worker])
                worker.idle_timer.daemon = True
                worker.idle_timer.start()
        if not keep:
            worker.stop()

    def _retire(self, worker: _Worker) -> None:
        with self._changed:
            if worker not in self._idle:
                return
            self._idle.remove(worker)
        worker.stop()


_pools: WeakSet[Pool] = WeakSet()


def shutdown() -> None:
    """Stop every subprocess. Later work starts new ones."""
    for pool in list(_pools):
        pool.stop()


def _follow_parent() -> None:
    import multiprocessing

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A handler in Python would wait for a stalled decoder to return.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def _call(function: str, arguments: tuple[object, ...], timeout_seconds: float) -> Any:
    # Needing no GIL, this watchdog ends even a stalled process whose parent is no longer there to kill it.
    faulthandler.dump_traceback_later(timeout_seconds + _GRACE_SECONDS, exit=True, file=2)
    try:
        return pkgutil.resolve_name(function)(*arguments)
    finally:
        faulthandler.cancel_dump_traceback_later()
