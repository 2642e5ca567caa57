"""Steps with a product of matrices whose sizes do not fit."""

from dataclasses import replace
from itertools import takewhile

import sympy as sp

from symreject.documents.judging import cues, slips, wording
from symreject.documents.judging.links import Link
from symreject.documents.meaning.algebra import ProductMisfitError
from symreject.documents.meaning.sides import Side
from symreject.documents.results import DocumentStep


def refuted_by_sizes(link: Link) -> DocumentStep | None:
    """The step if a transpose, or two factors in the other order, makes it fit and hold.

    Without that, it may be the reader that has the sizes wrong.
    """
    sides = link.chain.sides[link.place : link.place + 2]
    faulty = [place for place, side in enumerate(sides) if isinstance(side, ProductMisfitError)]
    if len(faulty) != 1 or not isinstance(sides[1 - faulty[0]], Side) or cues.is_disowned(link.chain):
        return None
    (place,), tokens = faulty, list(link.tokens)
    for change in takewhile(lambda _: link.trial.has_time, slips.of_matrices(link.tokens[place])):
        tokens[place] = change.applied(link.tokens[place])
        if (form := link.read(tokens)) and link.attempt(form, most=1):
            notation = link.chain.view.notation
            matrices = sorted((name for name in form.names if isinstance(name, sp.MatrixSymbol)), key=str)
            sizes = {notation.name_of(each).latex: "any {} by {} matrix".format(*each.shape) for each in matrices}
            step = wording.step(link, "refuted", f"{sides[place]}, and one small change makes it an identity")
            return replace(step, counterexample=sizes, mend=change.described(link.tokens[place]))
    return None
