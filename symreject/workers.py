"""Sharing calls among processes that end, quietly, when this one is interrupted."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import loky


@contextmanager
def submitted(calls: Iterable[Callable[[], Any]], workers: int, **options: Any) -> Iterator[list[Future]]:
    """A future for each call. Leaving the block ends the workers. `options` go to loky's executor."""
    pool = loky.ProcessPoolExecutor(workers, **options)
    try:
        with _ctrl_c_ignored():
            futures = [pool.submit(call) for call in calls]
        yield futures
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """Processes started within inherit this, so that Ctrl-C reaches only their parent."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
