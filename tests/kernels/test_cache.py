"""The disk cache saves work, and nothing that happens to it changes a result."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

import symreject as sr
from symreject.formula.solution import Solution
from symreject.kernels import cache


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SYMREJECT_CACHE", str(tmp_path))


def test_another_process_neither_searches_nor_compiles():
    expected = sr.compile("log(1 + 7*exp(x))", "x")(-40.0)
    script = """
import sys, symreject as sr
from symreject.kernels.native import machine
del machine.object_code
print(sr.compile("log(1 + 7*exp(x))", "x")(-40.0), "symreject.kernels.stable.search" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [str(expected), "False"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"?"])
def test_a_damaged_entry_is_made_again(damage):
    cache.remembered("key", lambda: b"first")
    (entry,) = cache.folder().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.remembered("key", lambda: b"second") == b"second"
    assert cache.remembered("key", lambda: b"third") == b"second"


def test_writers_at_once_leave_one_whole_entry():
    contents = [bytes([i]) * 300_000 for i in range(16)]
    with ThreadPoolExecutor(8) as pool:
        found = set(pool.map(lambda content: cache.remembered("key", lambda: content), contents))
    assert found <= set(contents)
    assert len(list(cache.folder().iterdir())) == 1
    assert cache.remembered("key", bytes) in contents


def test_a_folder_that_cannot_be_made_is_done_without(tmp_path):
    (tmp_path / "kernels").write_text("a file")
    assert sr.compile("x + 41", "x")(1) == 42


def test_old_entries_go_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr(cache, "MOST_ENTRIES", 4)
    for key in "abcdefghij":
        cache.remembered(key, bytes)
    assert len(list(cache.folder().iterdir())) <= 4


def test_formulas_that_differ_only_in_assumptions_or_order_do_not_share_an_entry():
    assert sr.compile("x - y", "x y")(1, 3) == -2
    assert sr.compile("x - y", "y x")(1, 3) == 2
    assert str(sr.compile("x - y", "x y", assume="x > y")(1, 3)) == "nan"


def test_systems_that_differ_only_inside_do_not_share_an_entry():
    x, y, m = sp.symbols("x y m", real=True)
    kernels = [sr.compile(Solution.of(sp.Tuple(x - k * m, y - x), [x, y])[1], [m]) for k in (2, 3)]
    assert [kernel(1) for kernel in kernels] == pytest.approx([2, 3])
