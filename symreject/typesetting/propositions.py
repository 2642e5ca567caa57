"""A checked derivation as a proposition with its proof."""

from collections.abc import Sequence
from typing import Any

from symreject.typesetting.blocks import Row, align
from symreject.typesetting.derivations import TypesetDerivation, is_comparison, punctuated
from symreject.typesetting.lines import fits
from symreject.typesetting.prose import in_text
from symreject.typesetting.text import escaped
from symreject.typesetting.typesetter import Style, inline


def as_proposition(derivation: Any, style: Style, timeout: float | None) -> str:
    """The statement with all that it needs, then the steps. What is not proved is a claim, and gets no proof."""
    verdict = derivation.verify(cross_check=False, **({} if timeout is None else {"timeout": timeout}))
    typeset = TypesetDerivation(derivation, style, verdict.conditions)
    hypotheses = _assumed(typeset.assumptions, style.width) + _required(verdict.conditions, typeset)
    stated = typeset.needed_by(" ".join([*hypotheses, typeset.claim.left, typeset.claim.right]))
    kind = "proposition" if verdict else "claim"
    lines = [
        rf"\begin{{{kind}}}" + (f"[{{{escaped(derivation.title)}}}]" if derivation.title else ""),
        *hypotheses,
        "Then" if hypotheses else "We have" if verdict else "It is claimed that",
        typeset.display([typeset.claim], stated, "."),
        rf"\end{{{kind}}}",
    ]
    if typeset.chain[1:]:
        later = [row for row in typeset.needed_by(" ".join(typeset.lines)) if row not in stated]
        argument = ["Step by step,", typeset.display(typeset.chain, later, ".")]
    else:
        argument = [_sentence(step.reason) for step in derivation.steps if step.reason]
    if not verdict:
        status = rf"\noindent\textbf{{Not proved: {verdict.status}.}} {_sentence(verdict.reason)}"
        return "\n".join([*lines, status, *argument])
    cited = f" Cited: {escaped('; '.join(verdict.rules))}." if verdict.rules else ""
    return "\n".join([*lines, r"\begin{proof}", *argument, f"This was checked exactly.{cited}", r"\end{proof}"])


def _assumed(assumptions: Sequence[str], room: float) -> list[str]:
    if all(fits(assumption, room / 2) for assumption in assumptions):
        return [f"Assume {_enumerated([*map(inline, assumptions)])}."] if assumptions else []
    return ["Assume", align(punctuated([Row("", latex) for latex in assumptions], ".", between=","), room)]


def _required(conditions: Sequence[Any], typeset: TypesetDerivation) -> list[str]:
    """The conditions that the proof rests on, by kind."""
    room = typeset.style.width - 30
    kinds = {
        kind: [inline(latex) if fits(latex, 0.8 * room) else align([Row("", latex)], room) for latex in needs]
        for kind, needs in typeset.needs.items()
    }
    for condition in conditions:
        if not is_comparison(condition):
            kinds.setdefault(condition.kind, []).append(in_text(condition.text, typeset.style))
    items = [rf"\item {escaped(kind)}: {'; '.join(dict.fromkeys(needs))}" for kind, needs in kinds.items() if needs]
    return ["Let these conditions hold:", r"\begin{itemize}", *items, r"\end{itemize}"] if items else []


def _sentence(words: str) -> str:
    return escaped(words[:1].upper() + words[1:].removesuffix(".")) + "."


def _enumerated(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
