"""A wrong step is never proved, and a verdict says what it rests on."""

import pytest
import sympy as sp

from symreject.documents.judging.screen import seems_true
from symreject.formula.expectation import Expectation, Random
from symreject.formula.nodes import Indicator


@pytest.mark.parametrize(
    "text",
    [
        r"\[ y = f(a + b) = f(a) + f(b) \]",
        r"\[ y = \sqrt{x^2} = x \]",
        r"\[ \frac{\partial^2 L}{\partial a \, \partial b} = 0 \]",
        r"\[ u = \sum_{i=1}^n \frac{\partial m_i}{\partial b} = 2 \sum_{i=1}^n \frac{\partial m_i}{\partial b} \]",
        r"\[ u = \frac{d}{dt} E[X] = 0 \]",
        r"\[ y = E[XY] = E[X] E[Y] \]",
        r"\[ y = A^T B = B A^T \]",
        r"\[ p(a) = a^2 \] and so \[ y = p(b) = b^2 \]",
        r"Let $p = t^2$. \[ y = \frac{d}{dt} (p t) = p \]",
        r"\[ y = \sum_{x \in S} |x| f(x) = \sum_{x \in S} x f(x) \]",
        r"If $a = 0$, \[ u = 1 \] Next, \[ v = 2 \] In general, \[ y = a + b = b \]",
        r"We want to show that $a = b$. \[ y = 2a = 2b \]",
        r"\begin{theorem} Then \[ m = a^2 \] \end{theorem} \begin{proof} \[ y = 2m = 2a^2 \] \end{proof}",
        r"\begin{align} x^2 &= 4 \\ x &= 2 \end{align}",
        r"Let $\Phi$ be a feature map. \[ k = \Phi(x) + \Phi(-x) = 1 \]",
        r"Let $A$ and $B$ be square matrices. \[ C = (A + B)^2 = A^2 + 2AB + B^2 \]",
        r"\[ \mathbf{C} = \mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A} \]",
        r"Let $w$ be a random weight. \[ m = E[w X] = w E[X] \]",
        r"Let $X \sim \mathrm{Gamma}(k, \theta)$ with scale $\theta$. \[ m = E[X] = k / \theta \]",
        r"Let $z$ be a complex number. \[ r = |z|^2 = z^2 \]",
        r"Let $u$ depend on $t$. \[ D = \frac{d}{dt} (u t) = u \]",
        r"Let $u = t^2$. \[ D = \int_0^1 u \, dt = u \]",
        r"Let $w = i^2$. \[ D = \sum_{i=1}^n w = n w \]",
        r"Let $a_n = 1/n$. \[ D = \lim_{n \to \infty} a_n = a_n \]",
        r"Let $\bar x$ be the weighted mean. \[ S = \sum_{i=1}^n (x_i - \bar x) = 0 \]",
        r"\begin{align} a x &= a y \\ x &= y \end{align}",
        r"\[ s = E_{X}[X Y] = E_{Y}[X Y] \]",
        r"\[ s = \Pr_{0}(X > c) = \Pr_{1}(X > c) \]",
        r"\[ s = \epsilon + \varepsilon = 2 \epsilon \]",
        r"\[ s = \frac{\Delta y}{\Delta x} = \frac{y}{x} \]",
        r"\[ s = E[X Y | X > c] = X E[Y | X > c] \]",
        r"\[ s = \sum_{i=1}^n E[X_i | Z] = n E[X_i | Z] \]",
        r"\[ s = E[Y] = E[E[Y | X > c]] \]",
        r"\[ s = E[Z E[Y | X]] = E[Z Y] \]",
        r"\[ s = E_{X \sim p}[X] = E_{X \sim q}[X] \]",
        r"\[ s = E_q[f(z)] = f(z) \]",
        r"Let $s^2$ be the sample variance. \[ v = \mathrm{Var}(X/s) = \mathrm{Var}(X)/s^2 \]",
        r"\[ \frac{\partial}{\partial x_1} (x_1 - \bar x)^2 = 2(x_1 - \bar x) \]",
        r"\[ s = \int_0^1 E[t X | Z] dt = E[t X | Z] \]",
        r"\[ b = (X^T X)^{-1} X^T y = X^{-1} y \]",
        r"For $p$-variate normals, \[ M = (A^{-1} + B^{-1})^{-1} = A B (A + B)^{-1} + 0 \] with $A \ne B$.",
        r"The $X_i$ are not independent. \[ v = Var(\sum_{i=1}^n X_i) = \sum_{i=1}^n Var(X_i) \]",
        r"\[ v = E[X^2] = E[X]^2 \]",
        r"\[ s = \sum_{i=1}^k X_{n-i+1:n} = k X_{n-i+1:n} \]",
        r"The $X_i$ are independent of $Z$. \[ v = Var(\sum_{i=1}^n X_i) = \sum_{i=1}^n Var(X_i) \]",
        r"Let $X$ have a non-zero mean. \[ v = Var(X) + E[X] = Var(X) \]",
        r"Let $X$ and $Y$ be independent given $Z$. \[ m = E[XY] = E[X] E[Y] \]",
        r"\[ V = J^{-1} K J^{-1} = K J^{-2} \]",
        r"\[ G = P H (H P H + R)^{-1} = (H P H + R)^{-1} P H \]",
        r"Let $V = J^{-1} K J^{-1}$ and $W = K J^{-2}$. \[ d = V - W = 0 \]",
        r"\[ d = |2 \Sigma| = 2 |\Sigma| \]",
        r"\[ d = \det(2 \mathbf{s}) = 2 \det(\mathbf{s}) \]",
        r"\[ t = \operatorname{tr}(I(a) J(a)) = \operatorname{tr}(I(a)) \operatorname{tr}(J(a)) \]",
        r"\[ D = \frac{d}{dt} A^{-1} = -A^{-2} \frac{dA}{dt} \]",
        r"\[ L = W^{-1/2} A W^{1/2} = A \]",
        r"\[ V = H^{-1}(t) G H^{-1}(t) = G H^{-1}(t) H^{-1}(t) \]",
        r"\[ l = \log |2 S| = \log 2 + \log |S| \]",
        r"The eigenvalues of $M$ are positive. \[ C = M B M = M^2 B \]",
        r"Let $A$ be nonsingular. \[ C = (A + B)(A - B) = A^2 - B^2 \]",
    ],
)
def test_nothing_is_proved_that_the_text_does_not_support(statuses, text):
    assert statuses(text)[-1] != "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"\[ v = T^{-1} s + N^{-1} s = s (N + T) (N T)^{-1} \]",
        r"\[ V = J^{-1} K J^{-1} = \frac{K}{J^2} \]",
        r"\[ V = 2 (A^{-1} + B) = 2 B + 2 A^{-1} \]",
    ],
)
def test_an_inverted_capital_is_no_doubt_if_it_is_a_number_or_its_order_cannot_matter(statuses, text):
    assert statuses(text)[-1] == "proved"


def test_an_unstated_range_gives_support_and_stating_it_gives_a_proof(check, statuses):
    text = r"\[ s = \sqrt{\sigma^2} = \sigma \]"
    step = check(text).steps[-1]
    assert (step.status, "sigma > 0" in step.reason) == ("supported", True)
    assert statuses(text, assume=["sigma > 0"])[-1] == "proved"
    assert statuses(text, assume=r"\sigma \in (0, 1)")[-1] == "proved"
    assert statuses("% symreject: assume \\sigma > 0\n" + text)[-1] == "proved"
    assert statuses(r"Let $\sigma$ be positive. " + text)[-1] == "proved"
    assert statuses(r"For any real $\sigma$, " + text)[-1] == "refuted"


def test_a_plus_or_minus_sign_must_hold_both_ways(statuses):
    assert statuses(r"\[ y = (a \pm b)^2 = a^2 \pm 2ab + b^2 \]")[-1] == "proved"
    assert statuses(r"\[ y = (a \pm b)^2 = a^2 + 2ab + b^2 \]")[-1] == "undecided"


def test_a_new_case_replaces_the_one_that_it_contradicts(statuses):
    text = r"For $x < a$, \[ F = 0 \] For $a \le x \le b$, \[ G = |x - a| = x - a \]"
    assert statuses(text)[-1] == "proved"


def test_a_step_lists_the_equations_that_it_uses(check):
    step = check("Let $q = 1 - p$.\n\\[ v = p - p^2 = pq \\]").steps[-1]
    assert step.status == "proved"
    assert [used.rpartition("paper.tex")[2] for used in step.uses] == [":1: q = 1 - p"]


def test_a_side_without_a_value_is_refuted(check):
    step = check(r"\[ I = \log \frac{1}{1 - r^2} = -\log \log (1 - r^2) \]").steps[-1]
    assert (step.status, "no value" in step.reason) == ("refuted", True)


def test_a_slip_is_not_blamed_on_a_later_step_that_has_the_right_value(check):
    text = "\\[ m = (a + b)^2 - a^2 = 2ab - b^2 \\]\nTherefore\n\\[ v = m / b = 2a + b \\]"
    assert [step.line for step in check(text).steps if step.status == "refuted"] == [1]


@pytest.mark.parametrize(
    "text",
    [
        r"\[ p = P(A|B) = \frac{P(B|A) P(A)}{P(B)} \]",
        r"\[ p = P(A) = P(A \cap B) + P(A \cap B^c) \]",
        r"\[ v = E[(Y - g(X))^2 \mid X] = Var(Y \mid X) + (E[Y \mid X] - g(X))^2 \]",
        r"\[ m = \|a + b\|^2 = \|a\|^2 + 2 \langle a, b \rangle + \|b\|^2 \]",
        r"\[ m = \iint x y \, dx \, dy = \int y \int x \, dx \, dy \]",
        r"\[ m = \int_1^3 x \, dx = \int_0^1 (2t + 1) \, \mathrm{d}(2t + 1) \]",
        r"By the distribution function and density, \[ m = F_X(b) - F_X(a) = \int_a^b f_X(x) \, dx \]",
        r"Let $X_1, \dots, X_n$ be random variables with the sample mean $\bar X$. \[ m = E[n \bar X] = n E[\bar X] \]",
    ],
)
def test_the_usual_rules_of_probability_need_not_be_stated(statuses, text):
    assert statuses(text)[-1] == "proved"


def test_a_division_by_what_may_be_zero_is_named(check, statuses):
    rows = r"\begin{align} x^2 &= x y \\ x &= y \end{align}"
    assert "x is not 0" in check(rows).steps[-1].reason
    assert statuses("Let $x > 0$. " + rows)[-1] == "proved"


def test_a_dropped_term_is_refuted_without_a_mend(check):
    step = check(r"\[ v = (a + b)^2 = a^2 + b^2 \]").steps[-1]
    assert (step.status, step.mend) == ("refuted", None)


ONLY_MENTIONED = {
    "moment of something else": r"Let $X$ be a random variable whose logarithm has mean $m$. \[ E(2X + 1) = 2m + 1 \]",
    "moment of the noise": r"Let $Y_t$ be a random walk driven by noise with variance $v$. \[ Var(2Y_t) = 4v \]",
    "independence denied": r"We do not assume that $X$ and $Y$ are independent. \[ E(XY) = E(X) E(Y) \]",
    "independent increments": r"Suppose the increments of $X$ and $Y$ are independent. \[ E(XY) = E(X) E(Y) \]",
    "sign of a product": r"The product of $a$ and $b$ is positive. Then \[ |a| + |b| = a + b \]",
    "one of two ranges": r"Suppose that either $a > 0$ or $b > 0$. Then \[ |ab| = ab \]",
    "an event": r"Let $A$ be the event that $X > 0$. Then \[ E(|2X|) = 2E(X) \]",
    "first case": r"Suppose first that $x > 0$. Now let $x$ be arbitrary. Then \[ \sqrt{4x^2} = 2x \]",
    "another lemma": (
        r"\begin{lemma} Let $a > 0$. \end{lemma} \begin{lemma} It is even. \end{lemma} "
        r"\begin{proof} \[ |2a| = 2a \] \end{proof}"
    ),
    "law of an example": r"\begin{example} Let $X \sim N(0, 1)$. \end{example} In general \[ E[X^2 + 1] = 2 \]",
    "asymmetric matrix": r"Take an asymmetric matrix $A$ and $x, y \in \mathbb{R}^n$. \[ x^T A y = y^T A x \]",
    "matrix functions": r"Let $K(s)$ and $K(t)$ be $p \times p$ matrices. Then \[ K(s) K(t) - K(t) K(s) = 0 \]",
    "another gamma": r"Let $\Gamma(h)$ denote the autocovariance. Then \[ \Gamma(h + 1) = h \Gamma(h) \]",
    "another e": r"Let $e$ be the residual. Then \[ \log(e^2) = 2 \]",
    "quantile of a count": r"For a discrete law, \[ F(F^{-1}(u)) = u \]",
    "null hypothesis": (
        r"We test $H_0: \rho = 0$ against $H_1: \rho \ne 0$. The variance of the paired difference is \[ V = "
        r"\sigma^2 + \sigma^2 - 2\rho\sigma^2 = 2\sigma^2(1+\rho). \]"
    ),
    "special case": (
        r"The ROC curve is proper only if $b = 1$. In general its area is \[ A = "
        r"\Phi\left(\frac{a}{\sqrt{1+b^2}}\right) = \Phi\left(\frac{a}{\sqrt{1+b}}\right). \]"
    ),
    "displayed hypothesis": (
        r"\[ H_0: \mu = 0 \] The noncentrality is \[ \delta = \frac{\mu}{\sigma/\sqrt n} = "
        r"\frac{n\mu}{\sigma}. \]"
    ),
    "range of a case": (
        r"If $\beta > 0$ the risk rises with dose. Whatever its sign, the standard deviation of the linear "
        r"predictor is \[ s = \sqrt{\beta^2} = \beta. \]"
    ),
    "order statistics": (
        r"Let $X_{(1)},\dots,X_{(n)}$ be the order statistics of a sample $X_1,\dots,X_n$. The trimmed sum is "
        r"\[ T = \sum_{i=2}^{n-1} X_{(i)} = \sum_{i=2}^{n-1} X_i. \]"
    ),
    "conditional independence": (
        r"Let $X$ and $Y$ be independent given $Z$. Then \[ \mathrm{Var}(X+Y) = \mathrm{Var}(X) + "
        r"\mathrm{Var}(Y) + 2\mathrm{Cov}(X,Y) = \mathrm{Var}(X) + \mathrm{Var}(Y). \]"
    ),
    "random parameter": (
        r"Let $X \sim N(\mu,\sigma^2)$, where $\mu \sim N(0,\tau^2)$. The marginal variance is \[ V = "
        r"\mathrm{Var}(X) = \sigma^2. \]"
    ),
    "function of noise": (
        r"Let $\varepsilon_t$ be white noise with variance $\sigma^2$ and $y_t = \varepsilon_t + "
        r"\theta\varepsilon_{t-1}$. Then \[ \gamma_1 = E[y_t y_{t-1}] = E[y_t]E[y_{t-1}]. \]"
    ),
    "varying rate": (
        r"The hazard $\lambda$ varies with time. The survival function is \[ S(t) = \exp\left(-\int_0^t "
        r"\lambda\,du\right) = e^{-\lambda t}. \]"
    ),
}


@pytest.mark.parametrize("case", ONLY_MENTIONED)
def test_a_slip_is_not_proved_from_what_the_text_does_not_grant(statuses, case):
    assert statuses(ONLY_MENTIONED[case])[-1] != "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"Let $X$ be a random variable with mean $m$. \[ E(2X + 1) = 2m + 1 \]",
        r"Suppose that $X$ and $Y$ are independent. \[ E(XY) = E(X) E(Y) \]",
        r"The scale is $s$, where $s > 0$. Then \[ \sqrt{4s^2} = 2s \]",
        r"\begin{lemma} Let $a > 0$. \end{lemma} \begin{proof} \[ |2a| = 2a \] \end{proof}",
    ],
)
def test_a_plain_declaration_is_a_fact(statuses, text):
    assert statuses(text) == ["proved"]


def test_the_length_of_a_sum_is_not_solved_for(statuses):
    text = (
        r"The mean is $\bar y$, of $y_1, \dots, y_n$, and $b = a + t n$. \[ L = \frac12 \log(a/b) + t n \bar y \] "
        r"Hence \[ L = \log(a/b) + t \sum_{i=1}^n y_i \]"
    )
    assert statuses(text)[-1] in ("refuted", "undecided")


@pytest.mark.parametrize(
    "text",
    [
        r"\[ m = \frac{1}{N_k} (N_k x + y)^T y = x^T y + \|y\|^2 / N_k \]",
        r"\[ m = (u_i - v)^{\prime} (u_i - v) = u_i^{\prime} u_i - 2 v^{\prime} u_i + v^{\prime} v \]",
    ],
)
def test_numbers_and_vectors_are_told_apart_by_their_use(statuses, text):
    assert statuses(text)[-1] == "proved"


def test_a_wrong_derivative_is_neither_a_definition_nor_proved_by_a_special_value(statuses):
    text = (
        r"Let $y_n = 0$ for the first unit. \[ Q(b) = \sum_{n=1}^N y_n \log b \] "
        r"Then \[ Q''(b) = -\frac{1}{b} \sum_{n=1}^N y_n \]"
    )
    assert statuses(text)[-1] in ("refuted", "undecided")


def test_a_glance_says_nothing_of_the_slope_of_a_probability():
    y = sp.Symbol("y", real=True)
    slope = sp.Derivative(Expectation(Indicator(Random("X") <= y)), y)
    assert seems_true(sp.Eq(slope, 2 * slope, evaluate=False), ()) is None


def test_a_line_is_wrong_if_the_lines_around_it_agree(check):
    text = (
        r"Let $u_i = x_i - a$. \[ S = \sum_{i=1}^n (x_i - a)^2 = \sum_{i=1}^n (u_i^3 + a u_i) "
        r"= \sum_{i=1}^n (a - x_i)^2 \]"
    )
    assert {step.reason for step in check(text).steps[1:]} == {"the lines on either side of the faulty one agree"}


def test_the_model_is_not_substituted_into_the_slope_of_its_likelihood(statuses):
    text = (
        r"The model is $y = b x + u$, and \[ L(b) = \frac{(y - b x)^2}{2} \] "
        r"Then \[ \frac{dL(b)}{db} = \frac{d}{db} \frac{y^2 - 2 b x y + b^2 x^2}{‹›} \]"
    )
    wrong, right = (statuses(text.replace("‹›", divisor))[-1] for divisor in "32")
    assert wrong not in ("proved", "supported")
    assert right in ("proved", "supported")


def test_a_matrix_that_is_a_function_is_not_taken_for_a_constant(check):
    text = (
        r"Let $X$ be an $n \times p$ matrix and $A(t) = t X^T X$. "
        r"\[ g = \frac{d}{dt} [t \, \mathrm{tr}(A(t))] = \mathrm{tr}(A(t)) \]"
    )
    assert check(text).steps[-1].reason == "cannot differentiate a function whose values are matrices"


def test_a_small_letter_in_a_mean_is_constant_only_if_the_text_says_so(check):
    step = r"\[ m = E[x Y] = x E[Y] \]"
    assert "x is not random" in check(step).steps[-1].reason
    assert check("Here $x$ is fixed. " + step).steps[-1].status == "proved"


def test_a_product_that_does_not_fit_is_shown_with_its_sizes(check):
    text = r"Let $K$ be an $n \times m$ matrix and $H$ an $m \times k$ matrix. \[ G = (K H)^T = K^T H^T \]"
    step = check(text).steps[-1]
    assert (step.status, step.counterexample["K"]) == ("refuted", "any n by m matrix")
    assert "write H^TK^T for K^TH^T" in step.mend


def test_a_mend_never_spoils_a_line_that_was_shown_to_be_right(check):
    text = "\\begin{align} h &= \\ln(2 a^2) + 1 \\\\\n &= 1 + \\ln(2 a^2) \\\\\n &= \\ln(2 e a) \\end{align}"
    assert check(text).steps[-1].mend.startswith("on line 3")


def test_a_function_may_have_matrices_for_values(statuses):
    text = r"Let $E[u u' | X] = s I$. \[ V(b) = (X'X)^{-1} X' E[u u' | X] X (X'X)^{-1} = s (X'X)^{-1} \]"
    assert statuses(text) == ["definition", "proved"]


def test_two_calculations_in_decimals_are_compared(statuses):
    assert statuses(r"\[ s = \sqrt{0.0021 + 0.0016} = \sqrt{0.0021} + \sqrt{0.0016} \]")[-1] == "refuted"
