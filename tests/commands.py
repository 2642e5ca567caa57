"""Running the command line in this process, which spares each test the start of SymPy."""

import signal
import sys
from typing import NamedTuple
from unittest import mock

import pytest

from symreject.cli.app import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def run(capfd, *words):
    with mock.patch.object(sys, "argv", ["symreject", *map(str, words)]), pytest.raises(SystemExit) as stop:
        before = signal.getsignal(signal.SIGTERM)
        try:
            main()
        finally:
            signal.signal(signal.SIGTERM, before)
    ran = Ran(stop.value.code or 0, *capfd.readouterr())
    assert "Traceback" not in ran.err
    assert "itself failed" not in ran.err
    return ran
