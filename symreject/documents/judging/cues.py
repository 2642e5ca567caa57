"""What the words around a display say about how far it is meant as an identity."""

import re

from symreject.documents.context.plan import Chain
from symreject.documents.meaning.descriptions import CENTRED, PECULIAR
from symreject.documents.meaning.notation import Notation
from symreject.documents.source.tokens import letters


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({words})(?!\w)", re.IGNORECASE)


_CONDITIONAL = _any_of(
    r"set(ting)?|solv\w+|equat(e|ing)|if|iff|when(ever)?|such that|so that|satisf\w+|requir\w+|must|conditions?|"
    r"constraints?|subject to|suppos\w+|assum\w+|root|zero|until|hypothesis|find|need|want|where$"
)
_NEW_CASE = _any_of(
    r"if|when|case|instead|alternativ\w+|similar\w*|likewise|analog\w+|suppos\w+|assum\w+|let|defin\w+|under|"
    r"other\w*|second|while|whereas|^for|for(?=( \w+)? §)|or|replac\w+|consider|approximat\w+|wrong|incorrect\w*|not|"
    r"rescal\w+|revers\w+|correct\w+|modif\w+|adjust\w+|variant|version"
)
_GOES_ON = _any_of(
    r"hence|thus|therefore|so|whence|gives?|yields?|becomes?|obtains?|gets?|we have|finally|follows|reads|arrive|"
    r"solution is|i\.e|that is|equivalently|in other words|simplifies|"
    r"reduces|written|(expand|simplif|rewrit|substitut|plug|appl[yi]|us|develop|evaluat|rearrang|combin|solv)\w*ing"
)
_LOOSE = _any_of(r"constants?|order|limit|large|small|as §")
# A formula that is the whole reason, as in "since p = 1, ...", has been read.
_APPEAL = _any_of(r"(because|since)(?! §(,|$| and §| we))|recall\w*|fact|assumption|construction|lemma|theorem")
_APPROXIMATE = _any_of(
    r"drop\w*|ignor\w+|omit\w*|negl\w+|up to|approx\w+|asymptotic\w*|taylor|stirling|lineari[sz]\w+|rare|"
    r"delta method|continuity correction|leading (?!to)\w+|roughly|proportional|irrelevant|absorb\w*|"
    r"discard\w*|retain\w*|keep(ing)? only|unnormali[sz]ed"
)
_OF_A_KERNEL = _any_of(r"(log.?)?likelihoods?|posterior|kernel|objective|criterion")
_CHANGED_SETTING = _any_of(
    r"under(?! [\w -]*loss)|alternative|instead|after|if|when|conditional\w*|truncat\w+|doubling|updat\w+"
)
_DISOWNED = _any_of(
    r"mistaken?|wrong\w*|incorrect\w*|erroneous\w*|fallac\w+|tempting|(is|are) (false|not true|not valid)|"
    r"false that|not (true|the case) that|(find|spot) the error|might (guess|think|expect)|na[iï]vely|misprint"
)
_PECULIAR, _CENTRED = _any_of(PECULIAR), _any_of(CENTRED)
_SPECIAL = _any_of(
    r"symmetr(y|ic (about|around))|(law|distribution|density|noise) is symmetric|balanced|"
    r"equal (\w+ )?sizes|exchangeab\w+|invarian\w+|in degrees|in binary|modulo|equilibrium|indifferent|"
    r"fair|1:1|at the median|evenly|just.identified|symmetric (random )?walk|boundary condition|for § large|large §"
)
_GENERIC = _any_of(
    r"(generic|universal|absolute|some|additive|integration|normali[sz]\w+|up to an?)( \w+)? constants?|"
    r"constant of int\w+|line to line|occurrences?|integrates? to (one|unity)"
)
_INVERTING = _any_of(r"solving|invert\w+|inverse|rearrang\w+|equivalently")
_PREMISE = re.compile(r"\b(if|when|suppos\w+|assum\w+)\b[^.]*\bthen\b", re.IGNORECASE)
_INDEPENDENT = re.compile(r"independen|i\.?i\.?d|uncorrelated|random sample|white noise")
_NOT_INDEPENDENT = re.compile(
    r"\b(not|conditionally|no longer)( \w+)? (independent|uncorrelated)|independent (given|conditional)|"
    r"\b(are|be) (\w+ly )?(dependent|correlated)\b|\b(have|has|with) correlation"
)
_HEDGED = _any_of(r"large|small|enough|probability|eventually")


def is_conditional(chain: Chain) -> bool:
    """Whether an equation may be one to be solved. What follows "if ..., then" is a conclusion."""
    return bool(_CONDITIONAL.search(_PREMISE.sub("", chain.cue)))


def may_be_approximate(chain: Chain) -> bool:
    """Whether a step may leave something out on purpose."""
    return bool(_LOOSE.search(chain.cue) or _APPROXIMATE.search(chain.surroundings))


def is_loose(chain: Chain) -> bool:
    """Whether a step may leave something out, or rest on a fact that was not read."""
    return may_be_approximate(chain) or bool(_APPEAL.search(chain.cue))


def may_drop_constants(chain: Chain) -> bool:
    """Whether the words name something that authors give up to a constant without saying so."""
    head = letters(chain.clause.sides[0])
    return bool(_OF_A_KERNEL.search(chain.surroundings) or re.match(r"\\(log|ln)[pfqL]|\\ell", head))


def changes_setting(chain: Chain) -> bool:
    """Whether a law or a value that was given earlier may no longer apply."""
    return bool(_CHANGED_SETTING.search(chain.cue))


def inverts(chain: Chain) -> bool:
    """Whether a formula is said to come from solving another."""
    return bool(_INVERTING.search(chain.cue))


def is_hedged(chain: Chain) -> bool:
    """Whether an inequality may be meant only for some values."""
    return bool(_CONDITIONAL.search(chain.cue) or _HEDGED.search(chain.cue))


def is_disowned(chain: Chain) -> bool:
    """Whether the author shows a formula in order to say that it is wrong."""
    return bool(_DISOWNED.search(chain.surroundings))


def is_special_case(chain: Chain) -> bool:
    """Whether the words appeal to a property, such as a symmetry, under which a change of sign or letter is right."""
    return bool(_SPECIAL.search(chain.surroundings))


def names_a_property(chain: Chain) -> bool:
    """Whether the words call something orthogonal, a dummy or the like."""
    return bool(_PECULIAR.search(chain.surroundings))


def speaks_of_centring(chain: Chain) -> bool:
    return bool(_CENTRED.search(chain.surroundings))


def speaks_of_equals(chain: Chain) -> bool:
    """Whether two names may have been said to be equal."""
    return bool(re.search(r"\b(shares?d?|equal|same|common|identical|homo\w+)\b", chain.view.notation.words))


def has_generic_constants(notation: Notation) -> bool:
    """Whether a letter may stand for a different constant at each place."""
    return bool(_GENERIC.search(notation.words) or {"generic", "occurrence", "occurrences"} & notation.earlier_words)


def speaks_of_independence(notation: Notation) -> bool:
    return bool(_INDEPENDENT.search(notation.words))


def denies_independence(notation: Notation) -> bool:
    return bool(_NOT_INDEPENDENT.search(notation.words))


def has_units(chain: Chain) -> bool:
    return bool(re.search(r"\bper (\d|cent|hundred|thousand|million)", chain.surroundings))


def is_by_contradiction(chain: Chain) -> bool:
    return bool(re.search("contradict|absurd", chain.view.notation.words))


def goes_on(chain: Chain) -> bool:
    """Whether a chain is presented as the next line of a calculation, and not as another case."""
    led = chain.adjoins or chain.clause.role == "consequence" or _GOES_ON.search(chain.cue)
    return bool(led) and chain.clause.role != "beside" and not _NEW_CASE.search(chain.cue)
