"""`verify`: from a claim as the user wrote it to a verdict, within a time limit."""

import math
import numbers
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import sympy as sp

from symreject.checker.ambiguities import declared_names, unless_ambiguous
from symreject.checker.citing import citations
from symreject.checker.conventions import for_every_index
from symreject.checker.core.rule import Rule
from symreject.checker.core.theorem import Problem
from symreject.checker.deadline import latest_within, result_within
from symreject.checker.decision import Decision
from symreject.checker.stats import from_stats, variables_in, with_laws
from symreject.checker.verdict import Verdict
from symreject.errors import InputError, LimitError, brief
from symreject.formula.meaning import is_statement
from symreject.formula.reading import as_list, read_all, signed_functions, statements

DEFAULT_TIMEOUT = 10.0
_LEAST_READING_SECONDS = 0.8


def verify(
    claim: Any,
    assume: Any = (),
    *,
    symbols: Any = (),
    by: Any = (),
    timeout: float = DEFAULT_TIMEOUT,
    suggest: bool = True,
    doubt: bool = False,
) -> Verdict:
    """Decide whether a claim holds at every real point that meets the assumptions and where it is defined.

    `claim` is text, a SymPy statement or a derivation. `assume` holds statements, and `symbols` declares names
    that appear only in text. `by` cites earlier derivations and verdicts. `timeout` is in seconds. With `suggest`,
    a refuted claim is tried again under the further assumptions that seem to be missing. With `doubt`, small
    cases of a claim about any data, function, law or matrix are tried first, which is quicker if it is false.
    """
    check_timeout(timeout)
    assume, symbols = as_list(assume), as_list(symbols, split=True)
    if hasattr(claim, "steps") and hasattr(claim, "verify"):
        return (claim.assuming(*assume) if assume else claim).verify(timeout=timeout)
    started, (file, line) = time.monotonic(), calling_place()
    sources = map(from_stats, [claim, *assume])
    names = [*symbols, *signed_functions(assume)]
    formulas = result_within(max(timeout, _LEAST_READING_SECONDS), read_all, sources, names)
    if formulas is None:
        raise LimitError(f"the claim is too large to read within the time limit of {timeout:g} s")
    laws = variables_in([claim, *assume, *symbols])
    stated, *given = (with_laws(formula, laws) for formula in formulas)
    if not is_statement(stated.expr):
        raise InputError(f"a claim is a statement such as a = b or a <= b, not the quantity {stated}")
    assumptions = statements(given, "an assumption")
    if stated.text is None and stated.expr in (sp.true, sp.false) and not isinstance(claim, sp.Rel):
        why = f"the claim became {stated.expr} before it arrived, which can be wrong: pass text, or evaluate=False"
        verdict = Verdict("undecided", why)
    elif any(formula.text is None and formula.expr is sp.false for formula in given):
        verdict = Verdict("undecided", "an assumption became False before it arrived: pass text, or evaluate=False")
    else:
        general = for_every_index([*assumptions, *stated.assumptions], [stated.expr])
        problem = Problem(stated.expr, general, stated.domain)
        declared, spent = declared_names(formulas, symbols), time.monotonic() - started
        verdict = decide(problem, check_support(by), timeout, declared, suggest=suggest, doubt=doubt, spent=spent)
        if verdict.status == "refuted" and (rounded := _rounded_floats(claim)):
            advice = f"the float {rounded[0]} is taken as exact, so write a fraction such as 1/3 as text or Rational"
            verdict = replace(verdict, reason=f"{verdict.reason} ({advice})")
    return replace(verdict, claim=stated, assumptions=tuple(given), file=file, line=line)


def _rounded_floats(claim: Any) -> list[sp.Float]:
    """Those that use all the digits of a double, as Python's 1/3 does."""
    floats = claim.atoms(sp.Float) if isinstance(claim, sp.Basic) else ()
    return sorted(number for number in floats if float(f"{float(number):.14g}") != float(number))


def check_timeout(timeout: Any) -> None:
    is_number = isinstance(timeout, numbers.Real)
    if not (is_number and timeout > 0):
        raise InputError(f"timeout must be a positive number of seconds, not {brief(timeout)}")
    if sys.float_info.max < timeout < math.inf:
        raise InputError("timeout is too large; for no limit, pass math.inf")


def check_support(by: Any) -> tuple[Any, ...]:
    """What was passed as `by`, as a tuple."""
    cited = (by,) if isinstance(by, str | Rule | Verdict) else tuple(as_list(by))
    for support in cited:
        if not (isinstance(support, Rule | Verdict) or hasattr(support, "verify")):
            raise InputError(f"by= takes earlier derivations and verdicts, not {brief(support)}; words go in reason=")
    return cited


def calling_place() -> tuple[str, int]:
    """The file and line of the nearest caller outside this package."""
    frame = sys._getframe(1)
    while frame.f_back and _is_ours(frame.f_globals.get("__name__", "")):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def _is_ours(module: str) -> bool:
    return module.startswith(("symreject.", "functools")) and not module.startswith("symreject.proofs")


def decide(
    problem: Problem,
    by: Sequence[Any],
    timeout: float,
    declared: set[str],
    *,
    suggest: bool = True,
    doubt: bool = False,
    spent: float = 0,
) -> Verdict:
    """The verdict on a problem, using the rules and earlier results in `by`.

    The meaning of the `declared` names is beyond doubt, and `spent` seconds have gone already.
    """

    def job() -> Iterator[Verdict]:
        rules = list(_rules(by, problem.claim, timeout))
        decided = cache(lambda other: deque(Decision(other, rules, suggest=False).verdicts(), maxlen=1)[0])
        for verdict in Decision(problem, rules, suggest=suggest).verdicts(doubted=doubt):
            yield unless_ambiguous(verdict, problem, declared, decided)

    return within(timeout, job(), spent)


def within(timeout: float, job: Iterator[Verdict], spent: float = 0) -> Verdict:
    """The best verdict that the job reaches in time."""
    verdict, finished = latest_within(timeout - spent, _guarded(job))
    if verdict is not None and (finished or verdict.status in ("proved", "refuted")):
        return verdict
    late = f"the time limit of {timeout:g} s ran out"
    if verdict is not None and verdict.status == "supported":
        return replace(verdict, reason=f"{verdict.reason} before {late}")
    return Verdict("undecided", f"{late}; raise timeout, or take smaller steps")


def _guarded(job: Iterator[Verdict]) -> Iterator[Verdict]:
    """SymPy raises all sorts of errors on unusual input. That must cost a verdict, not the user's session."""
    verdict = None
    try:
        for verdict in job:
            yield verdict
    except InputError:
        raise
    except Exception as error:
        if verdict is None or verdict.status != "refuted":
            cause = f"it would need {error}" if type(error) is OverflowError else f"{type(error).__name__}: {error}"
            yield Verdict("undecided", f"the checker could not handle this claim ({cause})")


def _rules(by: Iterable[Any], claim: sp.Basic, timeout: float) -> Iterator[Rule]:
    for support in by:
        if isinstance(support, Rule):
            yield support
        else:
            earlier = support if isinstance(support, Verdict) else support.verify(timeout=timeout, cross_check=False)
            if earlier.theorem is not None:
                yield from citations(earlier.theorem, claim)
