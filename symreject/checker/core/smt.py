"""Asking z3 whether polynomial constraints on real numbers have a solution."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any

# Effort is counted in z3's own steps, so a verdict does not depend on how busy the machine is.
_NLSAT = "(then simplify tseitin-cnf nlsat)"
_PLANS = {
    "quick": [(_NLSAT, 30_000)],
    "full": [(_NLSAT, 100_000), ("(then simplify smt)", 100_000), ("qfnra-nlsat", 600_000)],
    "integer": [("(then simplify smt)", 100_000)],
}
_MOST_MILLISECONDS = 2000
# A z3 context serves one thread at a time, and is slow to make.
_IDLE: SimpleQueue = SimpleQueue()


@contextmanager
def _session() -> Iterator[Any]:
    import z3

    try:
        context = _IDLE.get_nowait()
    except Empty:
        context = z3.Context()
        # Otherwise z3 takes Ctrl-C for itself while it solves.
        z3.set_param("ctrl_c", False)

    def run(commands: str) -> str:
        try:
            return z3.Z3_eval_smtlib2_string(context.ref(), commands).strip()
        except z3.Z3Exception:
            return "unknown"

    run("(push)")
    yield run
    run("(pop)")
    _IDLE.put(context)


@lru_cache(maxsize=4096)
def solve(problem: str, effort: str, wanted: str = "") -> tuple[str, str]:
    """The answer, "sat", "unsat" or "unknown", and for "sat" the values of the `wanted` variables in SMT-LIB."""
    with _session() as run:
        if run(problem):
            return "unknown", ""
        for tactic, steps in _PLANS[effort]:
            limit = f"(set-option :reproducible-resource-limit {steps})"
            answer = run(f"{limit}(check-sat-using (try-for {tactic} {_MOST_MILLISECONDS}))")
            if answer in ("sat", "unsat"):
                return answer, run(f"(get-value ({wanted}))") if wanted and answer == "sat" else ""
    return "unknown", ""
