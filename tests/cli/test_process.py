"""The command as a process: how it starts, and how it ends when it is interrupted."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

COMMAND = [sys.executable, "-m", "symreject"]
WAITING = "import pathlib, time\npathlib.Path(__file__).with_suffix('.started').touch()\ntime.sleep(600)\n"


@pytest.mark.parametrize("word", ["--help", "list"])
def test_help_and_list_load_no_heavy_library(word):
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], word], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in loaded) == (0, True)
    assert loaded.isdisjoint({"sympy", "numpy", "rich", "jinja2", "loky", "matplotlib"})


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize(("files", "stop"), [(1, "ctrl-c"), (2, "ctrl-c"), (2, "terminate")])
def test_an_interruption_leaves_no_traceback_file_or_process(files, stop, tmp_path):
    names = [f"slow{i}.py" for i in range(files)]
    for name in names:
        (tmp_path / name).write_text(WAITING)
    (tmp_path / "out.html").write_text("the last report")
    words = [*COMMAND, "verify", *names, "--report", "out.html", "--jobs", "2"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        while len(list(tmp_path.glob("*.started"))) < files and process.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT) if stop == "ctrl-c" else process.terminate()
        # This returns only when every process that shares the pipe has ended.
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert said.startswith("working on") and len(said.strip().splitlines()) == 1, said
    assert len(children) >= 2 * (files - 1)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=3)[1])
    assert (tmp_path / "out.html").read_text() == "the last report"
    assert {path.suffix for path in tmp_path.iterdir()} == {".py", ".started", ".html"}


def test_a_terminal_that_lacks_greek_letters_gets_their_codes(tmp_path):
    (tmp_path / "σ.py").write_text('import symreject as sr\nv = sr.verify("σ^2 >= 0")\n', encoding="utf-8")
    plain = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "verify", "-v", "σ.py"], cwd=tmp_path, env=plain, capture_output=True)
    assert (done.returncode, rb"\u03c3^2 >= 0" in done.stdout) == (0, True)
