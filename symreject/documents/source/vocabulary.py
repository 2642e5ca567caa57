"""The commands and characters that the reader knows, by what they do."""

import unicodedata


def commands(names: str) -> frozenset[str]:
    """The commands with these names, which spaces separate."""
    return frozenset("\\" + name for name in names.split())


_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon
    phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
LETTERS = commands(_GREEK + " ell hbar imath jmath")
#: Two shapes of one letter are one name, unless a document uses both. Then this is the name of the second.
SECOND_SHAPES = {r"\varepsilon": "ε", r"\varphi": "φ", r"\vartheta": "ϑ", r"\varrho": "ϱ"}
VARIANTS = {rf"\var{name}": "\\" + name for name in ("epsilon", "theta", "phi", "rho", "kappa", "Sigma", "Phi")}


def is_letter(text: str) -> bool:
    return (len(text) == 1 and text.isalpha()) or text in LETTERS


def _greek(name: str) -> str:
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")


UNICODE = {_greek(name): "\\" + name for name in _GREEK.split()} | {
    **{letter: command for command, letter in SECOND_SHAPES.items()},
    "ϵ": r"\epsilon", "ϕ": r"\phi", "µ": r"\mu", "ℓ": r"\ell", "∆": r"\Delta",
    "−": "-", "–": "-", "×": r"\times", "·": r"\cdot", "⋅": r"\cdot", "÷": "/", "±": r"\pm", "′": "'", "’": "'",
    "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "≡": r"\equiv", "∝": r"\propto", "∼": r"\sim",
    "∈": r"\in", "→": r"\to", "⇒": r"\implies", "⟹": r"\implies", "⇔": r"\iff", "≔": r"\coloneqq",
    "∞": r"\infty", "∂": r"\partial", "∑": r"\sum", "∏": r"\prod", "∫": r"\int", "√": r"\sqrt", "…": r"\dots",
    "⋯": r"\dots", "⊤": r"\top", "∣": r"\mid", "‖": r"\|", "½": r"\frac 1 2", "ℝ": r"\mathbb R",
    "ℕ": r"\mathbb N", "ℤ": r"\mathbb Z", "𝔼": r"\mathbb E", "ℙ": r"\mathbb P", "𝒩": r"\mathcal N",
}  # fmt: skip

_SAME_AS = {
    r"\frac": "dfrac tfrac cfrac nicefrac sfrac",
    r"\binom": "dbinom tbinom",
    r"\le": "leq leqslant leqq",
    r"\ge": "geq geqslant geqq",
    r"\ne": "neq",
    "<": "lt",
    ">": "gt",
    ":": "colon",
    "|": "vert",
    "*": "ast star",
    "[": "lbrack",
    "]": "rbrack",
    "_": "_",
    r"\|": "Vert parallel",
    r"\{": "lbrace",
    r"\}": "rbrace",
    r"\dots": "ldots cdots dotsc dotsb dotsm vdots ddots",
    r"\to": "rightarrow longrightarrow uparrow downarrow searrow nearrow",
    r"\implies": "Rightarrow Longrightarrow therefore",
    r"\iff": "Leftrightarrow Longleftrightarrow",
    r"\coloneqq": "coloneq triangleq defeq doteq",
    r"\approx": "simeq cong",
    r"\hat": "widehat",
    r"\tilde": "widetilde",
    r"\bar": "overline",
    r"\top": "intercal",
    r"\mathbf": "bm boldsymbol pmb bold",
    r"\mathbb": "mathds mathbbm Bbb",
    r"\mathcal": "mathscr",
    r"\mathrm": "operatorname mathsf mathtt mathup",
    r"\text": "textrm textnormal textup textit textbf textsf texttt mbox hbox emph textsc",
    r"\quad": "qquad",
    r"\,": "; : > thinspace medspace thickspace enspace",
    "\\\\": "cr newline",
}
SYNONYMS = {alias: usual for usual, names in _SAME_AS.items() for alias in commands(names)}
SYNONYMS |= VARIANTS | {"~": r"\,", "\\ ": r"\,"}

SIZES = commands(" ".join(size + end for size in ("big", "Big", "bigg", "Bigg") for end in ("", "l", "r", "m")))
INVISIBLE = commands(
    """! displaystyle textstyle scriptstyle limits nolimits nonumber notag qedhere qed allowbreak displaybreak
    mathstrut strut relax protect par middle hfill small footnotesize normalsize centering noindent xspace
    nobreak blacksquare square hline negthinspace"""
) | {" "}
INVISIBLE_WITH_ARGUMENT = commands("label tag hspace vspace phantom hphantom vphantom color noalign")
#: These only decorate their argument.
WRAPPERS = commands(
    """boxed mathop mathrel mathbin mathord smash mathclap mathllap mathrlap ensuremath lefteqn cancel mathit
    shoveleft shoveright"""
)
ACCENTS = commands("hat bar tilde dot ddot check breve vec underline")
FONTS = commands("mathbf mathbb mathcal mathfrak")

#: Marks the words of an \intertext, whose formulas are no steps.
ASIDE = "for this display"

ORDERS = frozenset(["<", ">", r"\le", r"\ge"])
EQUALS = frozenset(["=", r"\coloneqq", r"\eqqcolon", r"\equiv"])
#: The relations between numbers, as SymPy spells them.
SIGNS = dict.fromkeys(EQUALS, "==") | {r"\ne": "!=", "<": "<", ">": ">", r"\le": "<=", r"\ge": ">="}
#: The relations that make a step.
STEP_SIGNS = EQUALS | ORDERS | commands("approx propto")
RELATIONS = STEP_SIGNS | commands(
    "ne sim in notin to mapsto subset subseteq supset supseteq perp ll gg lesssim gtrsim asymp succ succeq prec "
    "preceq leftarrow gets xrightarrow rightsquigarrow"
)
ARROWS = commands("implies iff Leftarrow impliedby")
TIMES = commands("cdot times") | {"*"}
SET_OPERATIONS = commands("cup cap setminus otimes circ odot oplus wedge vee land lor")
OPERATIONS = TIMES | SET_OPERATIONS | {"+", "-", "/", r"\pm", r"\mp"}

_ELEMENTARY = """exp log ln sin cos tan cot sec csc sinh cosh tanh coth sech arcsin arccos arctan arsinh arcosh artanh
    asin acos atan asinh acosh atanh arcsinh arccosh arctanh erf erfc logit expit sign sgn det tr Tr trace"""
#: Functions that may be written without brackets, as in \log x.
ELEMENTARY = frozenset(_ELEMENTARY.split())
ORDER_TERMS = frozenset(["O", "o", "Ocal", "O_p", "o_p", "O_P", "o_P"])
EXTREMES = frozenset(["max", "min", "sup", "inf", "argmax", "argmin", "limsup", "liminf", "plim"])
#: Letters that authors do not use for a variable that is 0 or 1.
NEVER_BINARY = frozenset(
    [*"cnNp", "alpha", "beta", "gamma", "theta", "lambda", "mu", "pi", "rho", "sigma", "tau", "phi"]
)
MATRIX_ENVIRONMENTS = frozenset(["matrix", "pmatrix", "bmatrix", "vmatrix", "smallmatrix", "array"])
