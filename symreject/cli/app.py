"""The entry point. It imports little, so that `--help` is quick and Ctrl-C is caught from the start."""

import atexit
import gc
import signal
import sys

from symreject.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130


def main() -> None:
    """Run the command line, and turn every failure into a message and an exit status."""
    # A request to terminate cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing SymPy makes many objects and no garbage; looking for it seldom, and not at exit, saves 0.3 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _run() -> None:
    from symreject.cli.commands import app
    from symreject.cli.output import complain, explained

    try:
        if sys.stdout is None:
            raise InputError("standard output is closed")
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        app(prog_name="symreject")
    except Exception as error:
        complain(explained(error))
        sys.exit(BAD_INPUT)
