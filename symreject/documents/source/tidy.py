"""Mathematics with one spelling for each thing, and without what only changes its looks."""

import re
from collections.abc import Sequence

from symreject.documents.source import vocabulary as known
from symreject.documents.source.tokens import Stream, Token, letters

_LAYOUTS = re.compile(r"split|aligned|alignedat|gathered|multlined|subequations|(align|equation|gather)\*?")
_FONT_SWITCHES = {r"\rm": r"\mathrm", r"\bf": r"\mathbf", r"\cal": r"\mathcal", r"\sf": r"\mathrm"}
_DIGRAPHS = {
    (":", "="): r"\coloneqq",
    ("=", ":"): r"\eqqcolon",
    (r"\not", "="): r"\ne",
    (r"\not", r"\in"): r"\notin",
}
_SIDED_BARS = {"|": (r"\lvert", r"\rvert"), r"\|": (r"\lVert", r"\rVert")}
_CONNECTIVES = re.compile(
    r"and|or|if|iff|for|when|where|with|since|as|by|so|then|thus|hence|otherwise|else|because|on|at|in|while|"
    r"whenever|given|but|provided|whence|gives|implies|using|a\.s\.|s\.t\.|i\.e\.|e\.g\."
)

#: Words within mathematics become one token that starts like this.
WORDS = "\\text "


def tidy(tokens: Sequence[Token]) -> list[Token]:
    """Tokens of mathematics in the small vocabulary that the parser reads.

    An environment's name is the one token after \\begin or \\end, and is dropped after \\end.
    """
    stream = Stream([t._replace(text=known.SYNONYMS[t.text]) if t.text in known.SYNONYMS else t for t in tokens])
    done: list[Token] = []
    lefts: list[int] = []
    while stream:
        token = stream.take()
        text = token.text
        if text in known.INVISIBLE or text == "$":
            continue
        if text in known.SIZES:
            stream.accept(".")
        elif text in known.INVISIBLE_WITH_ARGUMENT:
            stream.accept("*")
            stream.argument()
        elif text in (r"\iint", r"\iiint"):
            done += token.spelled(*[r"\int"] * text.count("i"))
        elif text == r"\left":
            lefts.append(len(done))
            done += _delimiter(stream, 0)
        elif text == r"\right":
            _close(stream, done, lefts.pop() if lefts else None)
        elif text in (r"\begin", r"\end"):
            done += _environment(token, stream)
        elif text in (r"\text", r"\mathrm", r"\intertext", r"\shortintertext"):
            done += _upright(token, stream)
        elif text == "{" and stream.peek() in _FONT_SWITCHES:
            stream.put_back(token.spelled(_FONT_SWITCHES[stream.take().text], "{"))
        elif text == "{" and stream.peek() == "}" and not (done and done[-1].text in ("^", "_")):
            stream.take()
        elif text == "{" and stream.peek(1) == "}" and stream.peek() in known.RELATIONS:
            done += stream.until("}")
        elif text == "\\\\":
            stream.accept("*")
            if stream.peek() == "[" and re.fullmatch(r"[-.\d]", stream.peek(1)):
                _skip_length(stream)
            done.append(token)
        elif done and (done[-1].text, text) in _DIGRAPHS:
            done[-1] = token._replace(text=_DIGRAPHS[done[-1].text, text])
        elif not _undecorate(token, stream):
            done.append(token)
    return _with_fractions([token for token in done if token.text])


def _with_fractions(tokens: list[Token]) -> list[Token]:
    """Plain TeX's {a \\over b} as \\frac{a}{b}."""
    done: list[Token] = []
    groups: list[int] = []  # Where each open group starts, or 0 once it has become a fraction.
    for token in tokens:
        if token.text == r"\over" and groups and groups[-1]:
            start, groups[-1] = groups[-1], 0
            done[start:] = [*token.spelled(r"\frac", "{"), *done[start:], *token.spelled("}", "{")]
            continue
        if token.text == "{":
            groups.append(len(done) + 1)
        elif token.text == "}" and groups and not groups.pop():
            done.append(token)
        done.append(token)
    return done


def _skip_length(stream: Stream) -> None:
    coming = "".join(stream.peek(ahead) for ahead in range(12))
    if re.match(r"\[[-.\d ]+(pt|ex|em|mm|cm|in|\\jot|\\baselineskip) ?\]", coming):
        stream.option()


def _delimiter(stream: Stream, side: int) -> list[Token]:
    """The bracket after \\left or \\right. An invisible one has no text."""
    found = stream.argument()[:1]
    if not found:
        return [Token("")]
    text = found[0].text
    if text in _SIDED_BARS:
        return found[0].spelled(_SIDED_BARS[text][side])
    return found[0].spelled({".": "", "<": r"\langle", ">": r"\rangle"}.get(text, text))


def _close(stream: Stream, done: list[Token], left: int | None) -> None:
    (right,) = _delimiter(stream, 1)
    stream.skip_spaces()
    opening = [token.text for token in done[left : left + 3]] if left is not None else ["?"]
    if left is not None and opening[0] == "" and right.text == r"\rvert":
        if stream.peek() in ("_", "^"):
            done[left], right = done[left]._replace(text="["), right._replace(text="]")
        else:
            right = right._replace(text=r"\mid")
    elif left is not None and opening[0] == r"\lvert" and right.text == "" and "\\\\" not in stream.peek():
        done[left] = done[left]._replace(text=r"\mid")
    elif left is not None and opening[:2] == [r"\{", r"\begin"] and right.text == "":
        done[left], done[left + 2] = done[left]._replace(text=""), done[left + 2]._replace(text="cases")
    done.append(right)


def _environment(token: Token, stream: Stream) -> list[Token]:
    name = letters(stream.argument())
    if token.text == r"\begin" and name in ("array", "alignedat", "aligned"):
        if stream.peek() == "[" and stream.peek(2) == "]" and stream.peek(1) in ("t", "b", "c"):
            stream.option()
        if name != "aligned":
            stream.argument()
    if _LAYOUTS.fullmatch(name):
        return []
    name = name.rstrip("*").replace("dcases", "cases") or "?"
    return token.spelled(r"\begin", name) if token.text == r"\begin" else [token]


def _upright(token: Token, stream: Stream) -> list[Token]:
    """An upright name, or words followed by the formulas among them."""
    stream.accept("*")
    content = stream.argument()
    text = letters(t for t in content if t.text != r"\," or token.text != r"\mathrm")
    word = text.replace(r"\,", " ").strip()
    if token.text == r"\mathrm" and not _CONNECTIVES.fullmatch(word):
        word = word.replace(" ", "")
        if not re.fullmatch(r"[A-Za-z][\w.-]*", word):
            stream.put_back([*token.spelled("{"), *content, *token.spelled("}")])
            return []
    is_name = re.fullmatch(r"[A-Za-z][\w.-]*", word) and not _CONNECTIVES.fullmatch(word)
    if is_name and "intertext" not in token.text:
        if word in known.ELEMENTARY | known.EXTREMES or word in ("lim", "Pr"):
            return token.spelled("\\" + word)
        return token.spelled(rf"\mathrm{{{word}}}")
    if not word:
        return token.spelled(r"\,")
    pieces = Stream(content)
    unfolded: list[Token] = []
    while pieces:
        unfolded += token.spelled(WORDS + letters(pieces.until("$", r"\(")).replace(r"\,", " ").strip())
        unfolded += pieces.until("$", r"\)")
    if "intertext" in token.text:
        unfolded = [*token.spelled("\\\\", WORDS + known.ASIDE), *unfolded, *token.spelled("\\\\")]
    stream.put_back(unfolded)
    return []


def _undecorate(token: Token, stream: Stream) -> bool:
    """Replace a command that annotates something by that thing, and say whether this was one."""
    if token.text in (r"\overset", r"\underset", r"\stackrel", r"\textcolor"):
        note, content = stream.argument(), stream.argument()
        sign = letters(content).strip()
        if sign == "=" and re.search(r"def|\\Delta|\\triangle", letters(note).split(r"\eqref")[0]):
            content = token.spelled(r"\coloneqq")
        elif sign == "=" and re.fullmatch(r"(\\[a-z]+)?(d|D|L|!|\?|set)", letters(note).strip()):
            content = token.spelled(r"\sim")  # Equal in law, or required to be equal: not an identity.
        elif token.text == r"\underset" and sign not in known.RELATIONS:
            content = [*content, *token.spelled("_", "{"), *note, *token.spelled("}")]
        stream.put_back(content)
    elif token.text in (r"\underbrace", r"\overbrace"):
        content = stream.argument()
        stream.skip_spaces()
        if stream.accept("_", "^"):
            if stream.peek() in (r"\text", r"\mathrm"):
                stream.take()
            stream.argument()
        stream.put_back([*token.spelled("{"), *content, *token.spelled("}")])
    elif token.text in known.WRAPPERS:
        stream.put_back(stream.argument())
    elif token.text in (r"\eqref", r"\ref"):
        stream.argument()
        stream.put_back(token.spelled(WORDS + "by"))
    else:
        return False
    return True
