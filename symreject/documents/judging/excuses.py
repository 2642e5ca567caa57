"""The reasons, in the words and the notation around it, for which a failing step may still be right."""

import sympy as sp

from symreject.documents.context.facts import family_of
from symreject.documents.judging import cues, evidence, freedom
from symreject.documents.judging.links import Link
from symreject.documents.judging.substitution import Form
from symreject.documents.meaning.shapes import is_capital


def is_excused(link: Link) -> bool:
    """Whether a step is evidently not meant as an identity in free real numbers."""
    chain, written = link.chain, link.written()
    notation = chain.view.notation
    stems = {notation.name_of(name).stem for name in written.names}
    in_bars = (name for bars in sp.Tuple(written.left, written.right).atoms(sp.Abs) for name in bars.free_symbols)
    determinant = any(type(name) is sp.Symbol and is_capital(notation.name_of(name)) for name in in_bars)
    # An I among other terms may be an identity matrix or an indicator.
    identity = sp.Symbol("I", real=True) in written.names - {written.left, written.right}
    imaginary = "i" in stems and "i" not in notation.indices
    return (
        (not stems and (cues.is_by_contradiction(chain) or cues.has_units(chain)))
        or cues.is_disowned(chain)
        or (chain.is_restricted and link.place == 0)
        or (determinant or identity or imaginary or bool(stems & notation.complex))
        or evidence.is_deliberate(link)
    )


def has_unread_property(link: Link, form: Form, *, drops_a_term: bool = True) -> bool:
    """Whether the words give a property under which a step may be right though it is one change from an identity."""
    chain, notation = link.chain, link.chain.view.notation
    # A name that was replaced has passed its property on to its formula.
    replaced = {family_of(rule.head) for rule in form.rules if rule.origin.stamp >= 0}
    names = link.trial.involved(form) | (replaced & link.written().names)
    stems = {notation.name_of(name).stem for name in names}
    peculiar = stems & notation.peculiar if notation.peculiar else cues.names_a_property(chain)
    centred = drops_a_term and (stems & notation.centred if notation.centred else cues.speaks_of_centring(chain))
    read_as_number = any(type(name) is sp.Symbol and name.name in notation.called_matrices for name in names)
    return bool(peculiar or centred or read_as_number) or cues.is_special_case(chain)


def has_no_excuse(link: Link, form: Form) -> bool:
    """Whether no fact that was missed could make a link of a chain right."""
    if cues.is_special_case(link.chain) or _depends_on_setting_or_scale(link, form):
        return False
    if freedom.needs_a_degenerate_case(link, form):
        return True
    return not (cues.is_loose(link.chain) or has_unread_property(link, form)) and freedom.is_plain(link, form)


def is_plain(link: Link, form: Form) -> bool:
    """Whether a form fails in free symbols, whatever the setting and the scale."""
    return not _depends_on_setting_or_scale(link, form) and freedom.is_plain(link, form)


def _depends_on_setting_or_scale(link: Link, form: Form) -> bool:
    # A constant between the sides does not matter in a likelihood or in what is 0.
    is_unscaled = cues.may_drop_constants(link.chain) or link.chain.has_zero
    return evidence.rests_on_setting(form) or (is_unscaled and freedom.differ_by_a_constant(link, form))
