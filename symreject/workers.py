"""Sharing calls among processes that end, quietly, when this one is interrupted or killed."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

import loky
import psutil

# The workers fill the cores already.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_SECONDS_BETWEEN_LOOKS = 0.5


@contextmanager
def submitted(
    calls: Iterable[Callable[[], Any]],
    workers: int | None,
    initializer: Callable[..., object] | None = None,
    initargs: tuple[Any, ...] = (),
) -> Iterator[list[Future]]:
    """A future for each call, run by `workers` processes or by one a core. Leaving the block ends them."""
    calls = list(calls)
    pool = loky.ProcessPoolExecutor(
        max(1, min(len(calls), workers or loky.cpu_count())),
        initializer=_start,
        initargs=(os.getpid(), initializer, initargs),
        env=_ONE_THREAD,
    )
    try:
        with _ctrl_c_ignored():
            futures = [pool.submit(call) for call in calls]
        yield futures
    finally:
        pool.shutdown(kill_workers=True)


def _start(parent: int, initializer: Callable[..., object] | None, arguments: tuple[Any, ...]) -> None:
    # loky replaces a worker whose memory has grown, and the new one inherits nothing.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    if initializer is not None:
        initializer(*arguments)


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot end its workers."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(1)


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
