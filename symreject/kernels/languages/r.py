"""Source for base R."""

from symreject.kernels.graph import BRANCHES, Node, loop_parts
from symreject.kernels.languages.source import ARITHMETIC, Source, Text, names_in

_RESERVED = """
break else for function if in next repeat while TRUE FALSE NULL Inf NaN NA NA_integer_ NA_real_ NA_character_
NA_complex_ any length list max rep_len suppressWarnings shaped shape all eval isTRUE lapply lengths quote replace which
"""
_SAME_NAME = """
exp expm1 log log1p sqrt abs floor gamma lgamma digamma
sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
"""
_PICK = """
# ifelse() for a test of any length, in which NA counts as false.
.pick <- function(test, yes, no) {
  size <- max(length(test), length(yes), length(no))
  chosen <- which(rep_len(test, size))
  replace(rep_len(no, size), chosen, rep_len(yes, size)[chosen])
}"""
_MENDED = """
# `usual`, but where it is not usable, the value of the routine.
.mended <- function(usable, usual, routine, ...) {
  if (isTRUE(all(usable))) return(usual)
  size <- max(length(usable), length(usual), lengths(list(...)))
  wanted <- !(rep_len(usable, size) %in% TRUE)
  replace(rep_len(usual, size), wanted, do.call(routine, lapply(list(...), function(x) rep_len(x, size)[wanted])))
}"""
_LONGEST_BLOCK = 80


class R(Source):
    """Arguments are recycled as in arithmetic, and the result keeps their names or dimensions."""

    code = {  # noqa: RUF012
        **ARITHMETIC,
        **{op: f"{op}({{0}})" for op in _SAME_NAME.split()},
        **dict.fromkeys(BRANCHES, ".pick({0}, {1}, {2})"),
        "and": "{0} & {1}",
        "or": "{0} | {1}",
        "not": "(!(({0}) %in% TRUE))",
        "true": "TRUE",
        "false": "FALSE",
        "isnan": "is.na({0})",
        "ceil": "ceiling({0})",
        "ldexp": "({0} * 2^floor({1} / 2) * 2^ceiling({1} / 2))",
        "rounded": "({0})",
        "pow": "(({0})^({1}))",
        "atan2": "atan2({0}, {1})",
        "max": "pmax({0}, {1})",
        "min": "pmin({0}, {1})",
        "Phi": "pnorm({0})",
        "PhiInv": "qnorm({0})",
        "erfc": "(2 * pnorm(-sqrt(2) * ({0})))",
        "erf": ".pick(abs({0}) < 1e-8, 2 / sqrt(base::pi) * {0}, sign({0}) * pgamma({0} * {0}, 0.5))",
        "GammaP": ".pick({1} >= 0, pgamma({1}, {0}), NaN)",
        "GammaQ": ".pick({1} >= 0, pgamma({1}, {0}, lower.tail = FALSE), NaN)",
        "BetaI": ".pick({2} >= 0 & {3} >= 0, "
        ".pick({2} < 0.5, pbeta({2}, {0}, {1}), pbeta({3}, {1}, {0}, lower.tail = FALSE)), NaN)",
    }
    reserved = names_in(_RESERVED)
    rescue = ".mended({0}, {1}, {routine}, {operands})"
    indent, infinity, nan = "  ", "Inf", "NaN"

    def assignment(self, name: str, value: str, is_test: bool = False) -> str:
        return f"{name} <- {value}"

    def preamble(self, text: str) -> list[str]:
        return [source for call, source in ((".pick(", _PICK), (".mended(", _MENDED)) if call in text]

    def loop(self, node: Node) -> list[Text]:
        names, start = self.states(node)
        _, steps, going = loop_parts(node)
        self.lines += [*map(self.assignment, names, start), "repeat {"]
        with self.indented(), self.scope(node.value, [*map(Text, names)]):
            test = self.named(going)
            self.lines.append(f"if (!any({test}, na.rm = TRUE)) break")
            self.lines += self.updates(names, steps, f"{{name}} <- .pick({test}, {{new}}, {{name}})")
        self.lines.append("}")
        return [*map(Text, names)]

    def function(self, body: list[str], results: list[str], several: bool) -> list[str]:
        """R takes a time that grows as the square of its length to compile a function, and Rscript to read one."""
        if len(body) <= _LONGEST_BLOCK or "repeat {" in body:
            return self._function(body, results, several)
        starts = range(0, len(body), _LONGEST_BLOCK)
        blocks = {f".{self.name}.{i}": body[start : start + _LONGEST_BLOCK] for i, start in enumerate(starts, 1)}
        lines = self._function([f"eval({name})" for name in blocks], results, several)
        return lines + [line for name in blocks for line in (f"{name} <- quote({{", *self.inside(blocks[name]), "})")]

    def _function(self, body: list[str], results: list[str], several: bool) -> list[str]:
        header = f"{self.name} <- function({', '.join(self.arguments)})"
        if self.parent or not (self.arguments or several):
            return [f"{header} {{", *self.inside([*body, results[0]]), "}"]
        opening = [f"{name} <- {name} + 0" for name in self.arguments]
        opening.append(f"shape <- {' + '.join(self.arguments) or '0'}")
        opening.append("shaped <- function(value) `[<-`(shape, value = rep_len(value, length(shape)))")
        shaped = ", ".join(f"shaped({result})" for result in results)
        quiet = ["suppressWarnings({", *self.inside([*body, f"list({shaped})" if several else shaped]), "})"]
        return [f"{header} {{", *self.inside([*opening, *quiet]), "}"]
