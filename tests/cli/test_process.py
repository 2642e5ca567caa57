"""The command as a process: how it starts, and how it ends when it is interrupted."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from symreject.files import replacing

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
    # A shell makes its background jobs ignore Ctrl-C, and their children inherit that.
    session = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True, **session) as process:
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


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_workers_end_when_the_command_is_killed_outright(tmp_path):
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text(WAITING)
    words = [*COMMAND, "verify", "a.py", "b.py", "--jobs", "2"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while len(list(tmp_path.glob("*.started"))) < 2 and process.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert len(children) >= 2
    deadline = time.monotonic() + 60
    while running := [child for child in psutil.wait_procs(children, 0.1)[1] if child.status() != psutil.STATUS_ZOMBIE]:
        assert time.monotonic() < deadline, running


@pytest.mark.skipif(os.name != "posix", reason="needs broken pipes")
def test_a_reader_that_leaves_early_costs_neither_the_report_nor_the_exit_status(tmp_path):
    (tmp_path / "true.py").write_text('import symreject as sr\nv = sr.verify("x^2 >= 0")\n')
    reader, writer = os.pipe()
    os.close(reader)
    words = [*COMMAND, "verify", "true.py", "--report", "out.html"]
    done = subprocess.run(words, cwd=tmp_path, stdout=writer, stderr=writer)
    os.close(writer)
    assert (done.returncode, "proved" in (tmp_path / "out.html").read_text(encoding="utf-8")) == (0, True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "list"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: cannot write to standard output: No space left on device\n")


def test_ctrl_c_while_a_file_is_written_keeps_the_old_one(tmp_path):
    (tmp_path / "out.html").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out.html") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.html": "old"}


def test_a_terminal_that_lacks_greek_letters_gets_their_codes(tmp_path):
    (tmp_path / "σ.py").write_text('import symreject as sr\nv = sr.verify("σ^2 >= 0")\n', encoding="utf-8")
    plain = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "verify", "-v", "σ.py"], cwd=tmp_path, env=plain, capture_output=True)
    assert (done.returncode, rb"\u03c3^2 >= 0" in done.stdout) == (0, True)


def test_what_a_checked_file_wrote_and_left_open_reaches_the_disk(tmp_path):
    text = 'import symreject as sr\nlog = open("log", "w")\ndef note(): log.write("kept")\nnote()\n'
    (tmp_path / "a.py").write_text(text + 'v = sr.verify("x^2 >= 0")\n')
    subprocess.run([*COMMAND, "verify", "a.py"], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "log").read_text() == "kept"
