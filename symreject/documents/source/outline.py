"""A section as a sequence of passages: a display, and the formulas that the prose around it mentions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from symreject.documents.source.clauses import Clause, clauses
from symreject.documents.source.model_formulas import is_model_formula
from symreject.documents.source.passages import FORMULA, Display, Prose, Section
from symreject.documents.source.tokens import letters
from symreject.documents.source.worded_laws import worded_law

_SENTENCE_END = re.compile(r"(?<!\b[a-z])(?<!\bEq)(?<!\bcf)[.!?]\s+(?=[A-Z0-9§])")
_GOES_ON = re.compile(
    r"[\s,.;(]*(where|with|here|since|because|in which|for|provided|whenever|if|as long as|using)\b", re.I
)
_MODEL = r"model|estimator|statistic|specification|regression|loss|objective|prior|design|scheme|rule|version|variant"
_PART = r"intercept|penalty|covariate|regressor|predictor|interaction|effect|offset|constraint|restriction|assumption"
_CHANGES = re.compile(
    r"\b(from (now|here) on|henceforth|hereafter|instead(?! of)|this time|(in|by) contrast|no longer|"
    r"(switch|turn|mov|pass)(e|e?s|ing)?( now| next| on)* to|(consider|suppose|assume|allow|take) (now|next)|"
    r"(now|next),? (we |let us )?(consider|suppose|assume|allow|treat|study|examine|look|discuss|analy[sz]e)|"
    r"redefin\w+|(re)?paramet(e?ri[sz])\w+|convention|(some|other) authors|correction|halved|doubled|"
    r"(opposite|reverse[sd]?|chang\w+|flip\w*) (the |its )?sign|"
    rf"(extend|modif|revis|generali[sz]|augment|chang|enlarg|restrict)\w* (the|this|our) (\w+ )?({_MODEL})|"
    rf"({_MODEL}) is (now )?(extended|modified|revised|generali[sz]ed|augmented|changed|enlarged|restricted|replaced)|"
    rf"((drop|remov|add|omit|includ|introduc|delet|relax)\w*|without) (an?|the|another|this) (\w+ )?({_PART})|"
    r"(reduced|restricted|extended|modified|new|another|second|alternative|different|simpler|corrected) "
    rf"({_MODEL}))s?\b",
    re.I,
)
_MOST_CONTEXT = 200


@dataclass
class Mention:
    """An inline formula, and the words before and after it in its sentence."""

    clauses: list[Clause]
    before: str
    after: str
    block: int
    #: Whether its sentence holds a display.
    beside_display: bool = False


@dataclass
class Passage:
    """A display with its prose. The last passage of a section has prose alone."""

    display: Display
    clauses: list[Clause]
    #: The formulas since the last display, followed by those of a "where ..." after this one.
    mentions: list[Mention]
    #: The sentence that leads into the display.
    sentence: str
    #: That sentence, the one before it, the units in the display, and the rest of the sentence after the display.
    surroundings: str
    #: If the prose announces another model, the number of mentions before the last sentence that does.
    change: int | None = None

    def all_clauses(self) -> Iterator[Clause]:
        yield from self.clauses
        for mention in self.mentions:
            yield from mention.clauses


def outline(section: Section) -> list[Passage]:
    """The passages of a section."""
    passages: list[Passage] = []
    for display in [*section.displays, Display([], section.closing)]:
        sentences = list(_sentences(display.lead))
        mentions = [mention for _, found in sentences for mention in found]
        if passages:
            passages[-1].surroundings += " " + sentences[0][0] * _ends_first_clause(sentences[0][0])
            if _GOES_ON.match(display.lead.text) and (len(sentences) > 1 or _ends_first_clause(display.lead.text)):
                passages[-1].mentions += [replace(mention, beside_display=True) for mention in sentences[0][1]]
        for mention in sentences[-1][1]:
            mention.beside_display = True
        found = [] if display.skipped else clauses(display.tokens, one_line=display.one_line)
        lead = [sentence for sentence, _ in sentences[-2:]]
        units = re.findall(r"\bper \w+", letters(display.tokens))
        beside = [clause for mention in sentences[-1][1] for clause in mention.clauses]
        beside += passages[-1].clauses if passages and len(sentences) == 1 else []
        if is_model_formula(found, beside, ". ".join(lead)):
            found = [replace(clause, is_model_formula=True) for clause in found]
        passages.append(Passage(display, found, mentions, lead[-1], ". ".join([*lead, *units]), _change(sentences)))
    return passages


def _change(sentences: list[tuple[str, list[Mention]]]) -> int | None:
    last = max((place for place, (words, _) in enumerate(sentences) if _CHANGES.search(words)), default=None)
    return None if last is None else sum(len(mentions) for _, mentions in sentences[:last])


def _ends_first_clause(text: str) -> bool:
    """Whether prose of one sentence comments on the display before it, rather than leading to the next."""
    return text.lstrip(" ,;(")[:1].islower() or text.startswith("Here") or text.endswith(".")


def _sentences(prose: Prose) -> Iterator[tuple[str, list[Mention]]]:
    formulas, blocks = iter(prose.formulas), iter(prose.blocks)
    for sentence in _SENTENCE_END.split(prose.text):
        places = [match.start() for match in re.finditer(FORMULA, sentence)]
        found = [clauses(next(formulas)) for _ in places]
        mentions = []
        for number, at in enumerate(places):
            before, after = sentence[max(at - _MOST_CONTEXT, 0) : at], sentence[at + 1 : at + _MOST_CONTEXT]
            law = worded_law(before, after, found[number : number + 1 + after.count(FORMULA)])
            mentions.append(Mention([*found[number], *law], before, after, next(blocks)))
        yield sentence, mentions
