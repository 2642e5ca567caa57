"""Runs exported functions with the real tools, many functions to one program."""

import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pytest

import symreject as sr

LANGUAGES = ["numpy", "jax", "c", "r", "julia"]


class Job(NamedTuple):
    """A formula, its arguments, and for each a number or a list of them; the lists are of one length."""

    formula: object
    arguments: list
    values: list
    assume: tuple = ()


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH, so this export was not run")


def python_function(source, name="f"):
    scope = {}
    exec(source, scope)
    return scope[name]


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def run_program(language, text, folder):
    """What a whole program prints. It must give no warnings."""
    path = folder / f"program.{'jl' if language == 'julia' else language}"
    path.write_text(text, encoding="utf-8")
    if language == "c":
        flags = ["-std=c99", "-pedantic", "-O0", "-Wall", "-Wextra", "-Werror"]
        output(tool("gcc"), *flags, path, "-o", folder / "program", "-lm")
        return output(folder / "program")
    if language == "r":
        return output(tool("Rscript"), "--vanilla", path)
    return output(tool("julia"), "--startup-file=no", "-O0", path)


def literal(language, value):
    if np.ndim(value):
        items = ", ".join(literal(language, item) for item in value)
        return f"c({items})" if language == "r" else f"[{items}]"
    names = ("INFINITY", "NAN") if language == "c" else ("Inf", "NaN")
    return repr(float(value)).replace("inf", names[0]).replace("nan", names[1])


def printing(language, name, values):
    """A statement that prints the results on one line."""
    if language == "c":
        rows = zip(*map(np.atleast_1d, np.broadcast_arrays(*values)), strict=True)
        calls = (f"{name}({', '.join(literal('c', value) for value in row)})" for row in rows)
        return " ".join(f'printf("%.17g ", {call});' for call in calls) + ' puts("");'
    call = f"{name}({', '.join(literal(language, value) for value in values)})"
    return f'cat(sprintf("%.17g", {call}), "\\n")' if language == "r" else f'println(join({call}, " "))'


def results(language, jobs, folder):
    """For each job, the array of values from its export; from its kernel if the language is "native"."""
    if language == "native":
        return [sr.compile(job.formula, job.arguments, assume=job.assume)(*job.values) for job in jobs]
    jax = pytest.importorskip("jax") if language == "jax" else None
    sources = [sr.export(j.formula, j.arguments, language, f"f{i}", assume=j.assume) for i, j in enumerate(jobs)]
    if language in ("numpy", "jax"):
        functions = [python_function(source, f"f{i}") for i, source in enumerate(sources)]

        def run(values):
            return [function(*args) for function, args in zip(functions, values, strict=True)]

        traced = jax.jit(run) if language == "jax" else run
        return [*map(np.asarray, traced([[*map(np.array, job.values)] for job in jobs]))]
    calls = [printing(language, f"f{i}", job.values) for i, job in enumerate(jobs)]
    if language == "c":
        calls = ["#include <stdio.h>", "int main(void) {", *calls, "}"]
    lines = run_program(language, "\n".join([*sources, *calls, ""]), folder).splitlines()
    return [np.array(line.split(), dtype=float) for line in lines]
