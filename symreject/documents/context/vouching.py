"""How far a sentence vouches for a fact that it seems to state.

Any word can turn a statement round, as in "the logarithm of X has mean m". So a fact is certain only if its clause is
made of words that are known not to. Otherwise it is a guess, and a step that needs it is at most supported.
"""

import re

from symreject.documents.source.outline import Mention

_PLAIN = re.compile(
    r"an?|the|any|all|each|every|some|two|both|also|and|of|with|that|we|now|here|further|moreover|throughout|to|"
    r"is|are|be|must|has|have|having|denotes?|assumed|consider|"
    r"mean|expected|value|expectation|variance|common|finite|(un)?known|zero|unit|one|white|noise|errors|innovations|"
    r"random|variables?|sample|size|observations|trials|data|indicators|independent|identically|distributed|"
    r"i\.?i\.?d|mutually|jointly|statistically|continuous|discrete|normal|gaussian|"
    r"real|valued|numbers?|(non)?(positive|negative)?|strictly|integers?|natural|parameters?|constants?|fixed|scalars?"
)
_OPENS = re.compile(r"\b(let|suppos\w+|assum\w+|where|if|when|since|because)\b|^for\b|;", re.I)
_CLOSES = re.compile(r"\b(then|so|where|we|hence|thus|it follows)\b|[:)]", re.I)
_NEGATION = r"not|cannot|no longer|never|neither|unless|whether|impossible|false(?! (positive|negative|alarm|discover))"
_DENIES = re.compile(rf"\b({_NEGATION}|either|otherwise|elsewhere|contradiction)\b", re.I)
# A formula is a statement by itself, so only the words just before it can turn it round.
_DENIES_FORMULA = re.compile(rf"\b({_NEGATION}|fails?|diverges?|alternative|against|versus)\b[^,.;:]{{0,30}}$", re.I)
_QUALIFIES = re.compile(
    r"\b(given(?! (by|an?)\b)|conditional\w*|without replacement|approximately|asymptotically)\b", re.I
)
_INTRODUCES_FORMULA = re.compile(
    r"(^|\b(let|suppose|assum\w+|where|with|if|when\w*|for|since|because|and|here|as|fix|take|provided)\b|[,(:])"
    r"(?! *first)( that)?( (?!probability|event|first)[\w-]+(?<!that)){0,4},? *(§,? (and )?)*$",
    re.I,
)
_HEDGES_FORMULA = re.compile(r"^ (with (high )?probability|or\b|in the limit|eventually|asymptotically|for large)")


def is_denied(mention: Mention) -> bool:
    """Whether the sentence may say the opposite, or leave it open."""
    return bool(_DENIES.search(f"{mention.before} {_CLOSES.split(mention.after)[0]}"))


def denies_formula(mention: Mention) -> bool:
    """Whether an equation or an inequality in the prose is what does not hold."""
    return bool(_DENIES_FORMULA.search(mention.before))


def is_qualified(words: str) -> bool:
    """Whether a moment or independence is stated of another law than the variable's own."""
    return bool(_QUALIFIES.search(words))


def vouches_for_words(mention: Mention) -> bool:
    """Whether a fact given in words beside a formula stands in a plain declaration."""
    clause = f"{_OPENS.split(mention.before)[-1]} {_CLOSES.split(mention.after)[0]}".lower()
    return all(_PLAIN.fullmatch(word) for word in re.findall(r"[a-z](?:[a-z.]*[a-z])?", clause))


def vouches_for_formula(mention: Mention) -> bool:
    """Whether an inequality or a law in the prose is stated, and is not an event, a case or a hypothesis."""
    tested = re.search(r"\bunder\b", mention.before, re.I) and not mention.beside_display
    hedged = tested or is_denied(mention) or _HEDGES_FORMULA.search(mention.after)
    return bool(_INTRODUCES_FORMULA.search(mention.before)) and not hedged
