"""Time limits that work from any thread, on any system, with no child process.

The job runs in a thread of its own. At the limit the caller goes on at once, and the thread is stopped by a
`SystemExit` raised inside it, which no library swallows. Arithmetic on large numbers and polynomials cannot be
stopped, so `formula/sizes.py` and `core/ring.py` keep each such step small.
"""

import atexit
import ctypes
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from itertools import starmap
from typing import Any, TypeVar

Result = TypeVar("Result")
_GRACE_SECONDS = 0.1
_POLL_SECONDS = 0.02
_LAST_WAIT_SECONDS = 3
_FRAGILE = ("z3.py", "junkdrawer.py", "weakref.py")


def latest_within(seconds: float, job: Iterator[Result]) -> tuple[Result | None, bool]:
    """The last thing that `job` yielded in time, and whether it finished. What it raises is raised here."""
    results: list[Result] = []
    errors: list[Exception] = []
    finished = threading.Event()

    def work() -> None:
        try:
            for result in job:
                results.append(result)
        except Exception as error:
            errors.append(error)
        except SystemExit:
            pass
        finished.set()

    worker = threading.Thread(target=work, name="symreject-check", daemon=True)
    worker.start()
    try:
        in_time = finished.wait(min(seconds, threading.TIMEOUT_MAX))
        latest = results[-1] if results else None
    finally:
        if not finished.is_set():
            stopper = threading.Thread(target=_stop, args=(worker, finished), name="symreject-stop", daemon=True)
            stopper.start()
            stopper.join(_GRACE_SECONDS)
    if in_time and errors:
        raise errors[0]
    return latest, in_time


def result_within(seconds: float, work: Callable[..., Result], *args: Any) -> Result | None:
    """`work(*args)`, or None if it takes too long."""
    return latest_within(seconds, starmap(work, [args]))[0]


def _stop(worker: threading.Thread, finished: threading.Event) -> None:
    while worker.is_alive() and not finished.is_set():
        frame = sys._current_frames().get(worker.ident or 0)
        # A library that is stopped halfway through its import cannot be imported again. A z3 context that is half
        # made prints an error when it is freed, and so do the garbage collector's hooks.
        files = [f.f_code.co_filename for f, _ in traceback.walk_stack(frame)] if frame else []
        if __file__ in files and not any("importlib" in file or file.endswith(_FRAGILE) for file in files):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker.ident or 0), ctypes.py_object(SystemExit))
        worker.join(_POLL_SECONDS)


@atexit.register
def _wait_for_stragglers() -> None:
    """z3 must not be unloaded under a thread that is still inside it."""
    for thread in threading.enumerate():
        if thread.name == "symreject-stop" and thread.is_alive():
            thread.join(_LAST_WAIT_SECONDS)
