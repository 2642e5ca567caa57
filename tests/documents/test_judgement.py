"""A right step is never refuted, a wrong one is never proved, and common slips are caught."""

import pytest

# Each of these is right in its context, though most are not identities.
RIGHT = {
    "large samples": r"For $n$ large, \[ v = \frac{2\sigma^4}{n-1} = \frac{2\sigma^4}{n} \]",
    "constraint in a formula": r"Since $p + q = 1$, \[ v = pq(p + q) = pq \]",
    "constraint stated afterwards": r"\[ v = p^2 + pq + q = p + q \] because $p + q = 1$.",
    "constraint in words": r"The weights sum to one, so \[ m = \sum_i w_i (x_i + c) = \sum_i w_i x_i + c \]",
    "root of an equation": r"Let $x$ be the positive root of the polynomial. Then \[ y = x^2 = x + 1 \]",
    "equation to be solved": r"Setting the derivative to zero, \[ f'(x) = 2x - 4 = 0 \]",
    "system of equations": r"\begin{align} x + y &= 1 \\ x - y &= 1 \end{align}",
    "two cases": r"If $x > 0$, \[ g = (1 + x)^2 + a x \] If $x < 0$, \[ g = (1 - x)^2 + a x \]",
    "two roots": r"\[ x = \frac{-b + \sqrt{b^2 - 4c}}{2} \quad\text{or}\quad x = \frac{-b - \sqrt{b^2 - 4c}}{2} \]",
    "positive parameter": r"\[ s = \sqrt{\sigma^2 n} = \sigma \sqrt{n} \]",
    "probability": r"\[ s = |1 - p| + p^2 = 1 - p + p^2 \]",
    "ordered ends": r"\[ s = \sqrt{(b - a)^2 / 12} = (b - a) / \sqrt{12} \]",
    "whole number": r"\[ s = (-1)^{2n} n = n \]",
    "binary variable": r"For Bernoulli $X$, \[ v = E[X^2] - E[X]^2 = E[X] - E[X]^2 \]",
    "symmetric density": r"By symmetry \[ c = 2 x f(-x) + 1 = 2 x f(x) + 1 \]",
    "independence": r"\[ v = Var(X - Y) = Var(X) + Var(Y) \]",
    "symmetric matrix": r"\[ q = x^T A y + y^T A x = 2 x^T A y \]",
    "approximation": r"\[ y = \log(1 + x) \approx x - x^2 \]",
    "order term": r"\[ y = e^x + O(x^2) = 1 + x + O(x^2) \]",
    "rounded": r"\[ y = \frac{2}{3} = 0.67 \]",
    "rounded inside": r"\[ y = x / 3 + x^2 = 0.33 x + x^2 \]",
    "logarithm to base two": r"In bits, \[ H = \frac12 \log 2 + \frac12 \log 2 = 1 \]",
    "constant that changes": r"\[ y \le C x + C x^2 + C x = C x + C x^2 \]",
    "slash": r"\[ y = \frac{x}{2} + x^2 = 1/2x + x^2 = x/2 + x^2 \]",
    "reach of a sum": r"\[ s = \sum_{i=1}^n (x_i + c) = \sum_{i=1}^n x_i + c \]",
    "hidden dependence": r"\[ D = \frac{d}{dx} (x y) = y + x \frac{dy}{dx} \]",
    "prior named pi": r"\[ r = \frac{\pi}{\pi + (1 - \pi)} = \pi \]",
    "inequality from context": r"For large $n$, \[ r = n + 10 \le 2n \]",
    "congruence": r"\[ r = 7 + 5 \equiv 2 \pmod{10} \]",
    "equal in law": r"\[ Y = 1 + 2 Z + Z^2 \overset{d}{=} 1 - 2 Z + Z^2 \]",
    "vanishing case": r"Here \[ E[XY] = 0 \] and so \[ 0 = E[XY]^2 = E[X^2] E[Y^2] = 0 \]",
    "edge of a range": r"Let $n$ be the sample size and $s > 0$. \[ H = -n s^{-2} < 0 \]",
    "other threshold": r"At the upper end \[ t = a + \log(1/d) / m \] and at the lower \[ t = a - \log(1/d) / m \]",
    "dropped constant": r"Dropping constants, \[ l = -\log(2 \pi v) - S / v = -\log v - S / v \]",
    "first order": r"To first order, \[ T = (1 + h)^2 x = (1 + 2h) x \]",
    "quoted mistake": r"A common mistake is to write \[ T = (a - b)^2 = a^2 + 2ab + b^2 \]",
    "variance as a function": r"For $X \sim Bern(p)$ and $p = 1/2$, \[ Var(X) = Var(p) = p - p^2 = 1/4 \]",
    "antiderivative": r"\[ F = \int 2x \, dx = x^2 + C \]",
    "update rule": r"Each iteration sets \[ \theta = \theta - \eta (2 \theta - 1) \]",
    "determinant": r"\[ h = \ln |y \Lambda| + c = c + \ln (y^n |\Lambda|) \]",
    "reach of a product": r"\[ L = \prod_{i=1}^n e^{-a} \cdot b = b e^{-n a} \]",
    "identity matrix": (
        r"Let $A$ be a square matrix and $I$ the identity matrix. Then \[ M = (I-A)(I+A) = I - A^2. \]"
    ),
    "hat matrix": (
        r"Let $H$ be the hat matrix. Then \[ \mathrm{Var}(e) = (I-H)\sigma^2(I-H) = \sigma^2(I - H - H + HH) "
        r"= \sigma^2(I-H). \]"
    ),
    "binary outcome": (
        r"For a binary outcome $y$, the Brier score of the forecast $p$ is \[ B = (y-p)^2 = y^2 - 2yp + p^2 = "
        r"y - 2yp + p^2. \]"
    ),
    "units": (
        r"The odds of disease are \[ \frac{p}{1-p} = \frac{0.2}{0.8} = 0.25, \] the prevalence is \[ "
        r"\frac{30}{200} = 0.15 = 15\%, \] and the person-time rate is \[ \frac{12}{4000} = 3 \text{ per 1000 "
        r"person-years}. \]"
    ),
    "complements in words": (
        r"Write $p$ and $q$ for the chances of success and failure. The Bernoulli variance is \[ v = q^2 p + "
        r"p^2 q = pq. \]"
    ),
    "tested range": (
        r"We test $\mu \le 0$ against $\mu > 0$. For an effective treatment the size of the effect is \[ b = "
        r"|\mu| = \mu. \]"
    ),
    "shared variance": (
        r"The two groups share a variance. With standard deviations $\sigma_0$ and $\sigma_1$, \[ v = "
        r"\frac{\sigma_0^2 + \sigma_1^2}{2} = \sigma_0\sigma_1. \]"
    ),
    "retained terms": (r"Retaining terms linear in $h$, \[ b = (1+h)^2 - 1 = 2h. \]"),
    "stationary law": r"For the transition matrix $P$ and its stationary $v$, \[ v P^2 = (v P) P = v P = v \]",
    "proof by contradiction": r"Suppose not. Then \[ 1 = 0, \] a contradiction.",
    "described variable": r"For a Rademacher variable $\epsilon$, \[ T = (a + \epsilon)^2 = a^2 + 2 a \epsilon + 1 \]",
    "skew matrix": r"Let $A$ be skew-symmetric. \[ q = x^T A y = -y^T A x \]",
    "imaginary unit": (
        r"Let $i$ be the imaginary unit. \[ \varphi(t) = \exp(i t \mu + (i t)^2 \sigma^2 / 2) = \exp(i t "
        r"\mu - t^2 \sigma^2/2) \]"
    ),
    "symmetric noise": r"The noise is symmetric about zero, so \[ m = E[(a + Z)^3] = E[(a - Z)^3] \]",
    "balanced design": (
        r"In a balanced design, \[ v = \frac{\sigma^2}{n_1} + \frac{\sigma^2}{n_2} = \frac{2\sigma^2}{n_1} \]"
    ),
    "disowned afterwards": r"Smith (2003) claims that \[ v = (a - b)^2 = a^2 + 2ab + b^2, \] which is incorrect.",
    "crossing curves": r"The curves cross where \[ y = (x - a)^2 + b = (x + a)^2 + b \]",
    "thin space in a number": r"The count is \[ N = 2 \times 10^3 + 500 = 2\,500 \]",
    "mixed number": r"The time is \[ t = 1\frac12 + 1 = \frac52 \]",
    "percentage": r"In percent, \[ r = \frac{1}{4} \times 100 = 25\% \]",
    "rounded to a whole number": r"The sample size, rounded up, is \[ n = \frac{1000}{3} = 334 \]",
    "another Phi": (
        r"Here $\Gamma$ is the adjacency operator and $\Phi$ a feature map. \[ k = \Phi(x) + \Phi(-x) = 2 \Phi(x) \]"
    ),
    "normal law by its deviation": (
        r"Let $X \sim N(\mu, \sigma)$, where $\sigma$ is the standard deviation. \[ E[X^2] = \mu^2 + \sigma^2 \]"
    ),
    "growth class": r"The class is \[ r = \Theta(2 n^2 + n) = \Theta(n^2 + n) \]",
    "distance": r"The distance is \[ r = d(x - y) + 1 = d(y - x) + 1 \]",
    "event as a condition": r"\[ s = E[X Y + X | X = x] = x E[Y | X = x] + x \]",
    "held fixed": r"Holding $w = x^2$ fixed, \[ D = \frac{\partial}{\partial x} (w x + x^2) = w + 2x \]",
    "limits of the new variable": (
        r"With $t = x^2$, \[ I = \int_0^2 x e^{-x^2} dx = \frac12 \int_0^4 e^{-x^2} \, \mathrm{d}(x^2) \]"
    ),
    "parallel rows": r"The two tangents are \begin{align} y &= 2 a x - a^2 + c \\ y &= -2 a x - a^2 + c \end{align}",
    "Taylor": r"Taylor expansion yields \[ y = \log(1 + x) = x - \frac{x^2}{2} \]",
    "odds": r"The odds are \[ o = 3 : 1 = 3 \]",
    "entropy in bits": r"The entropy of the source is \[ H = -\sum_{i=1}^{2^k} 2^{-k} \log 2^{-k} = k \]",
    "likelihood without its constant": (
        r"The log-likelihood is \[ \ell = \log ( \binom{n}{k} p^k (1-p)^{n-k} ) = k \log p + (n - k) \log (1-p) \]"
    ),
    "constant named afterwards": (
        r"The log-likelihood is \[ \ell = -\frac{n}{2} \log (2 \pi v) - \frac{S}{2 v} = -\frac{n}{2} \log v "
        r"- \frac{S}{2v}, \] up to a constant."
    ),
    "gamma law by its scale": (
        r"Let $X \sim \mathrm{Gamma}(\alpha, \beta)$. \[ m = E[X] = \alpha \beta \] and \[ v = Var(X) = "
        r"\alpha \beta^2 \]"
    ),
    "other hypothesis": r"Let $X \sim N(\mu, \sigma^2)$ under the null. Under the alternative, \[ m = E[X] = 2 \mu \]",
    "value that moved on": (
        r"The prior has $a = 2$. \[ m = \frac{a}{a + 1} = \frac{2}{3} \] After one success, \[ m = "
        r"\frac{a}{a + 1} = \frac{3}{4} \]"
    ),
    "equal letters": r"With equal priors, \[ R = \pi_0 a + \pi_1 b = \pi_0 (a + b) \]",
}

# A document with a wrong sign or number between ‹ and ›, and the right one after the bar.
SLIPS = {
    "algebra": r"\[ v = (a - b)^2 = a^2 ‹+|-› 2ab + b^2 \]",
    "sum with a slope": r"\[ S = \sum_{i=1}^n (b x_i - b)^2 = b‹|^2› \sum_{i=1}^n (x_i - 1)^2 \]",
    "square lost at the end": r"\[ v = a^2 - 2ab + b^2 = (a - b)‹|^2› \]",
    "copied wrongly": r"\[ (x + 1)^2 = x^2 + 2x + 1 = x^2 + ‹3|2›x + 1 \]",
    "cancelled symbol": r"\[ F = \frac{a / s^2}{2 b / s^2} = \frac{a}{‹4|2› b} \]",
    "definition in prose": r"Let $q = 1 - p$. \[ v = p - p^2 = p q‹^2|› \]",
    "definition after": r"\[ v = (x - m)^2 / s^2 = ‹2|› z^2 \] where $z = (x - m)/s$.",
    "earlier display": r"\[ g(t) = t^2 + a t \] Hence \[ g'(t) = 2t ‹-|+› a \]",
    "across displays": r"\[ L = (x + 1)^2 - a \] Expanding, \[ L = x^2 + 2x + 1 ‹+|-› a \]",
    "solving": r"\begin{align} 2x + 3a &= b \\ 2x &= b ‹+|-› 3a \\ x &= (b - 3a)/2 \end{align}",
    "arithmetic": r"\[ m = \frac12 \cdot \frac12 = \frac{1}{‹2|4›} \]",
    "argument": r"\[ m = f(y - c) (1 + f(y - c)) = f(y - c) + f(y ‹+|-› c)^2 \]",
    "other reading": r"\[ m = a \log \frac{p}{u} u = a \log \frac{p}{u} ‹-|+› a \log u \]",
    "integral": r"\[ m = \int_0^1 x^2 \, dx = \frac{1}{‹2|3›} \]",
    "gamma integral": r"For $b > 0$, \[ m = \int_0^\infty x b e^{-bx} dx = \frac{1}{b‹^2|›} \]",
    "sample mean": r"\[ S = \sum_{i=1}^n (x_i - \bar x)^2 = \sum_{i=1}^n x_i^2 ‹+|-› n \bar x^2 \]",
    "likelihood": r"\[ l = \log \prod_{i=1}^n b e^{-b x_i} = n \log b ‹+|-› b \sum_{i=1}^n x_i \]",
    "expectation": r"\[ v = Var(aX + b) = a‹|^2› Var(X) \]",
    "moments in words": r"Let $X$ have mean $m$ and variance $v$. \[ s = Var(3X) + E[X] = ‹3|9› v + m \]",
    "matrices": r"\[ R = (y - X\beta)^T (y - X\beta) = y^T y - ‹|2› \beta^T X^T y + \beta^T X^T X \beta \]",
    "random vectors": r"\[ S = E[(X - E[X])(X - E[X])^T] = E[X X^T] ‹+|-› E[X] E[X]^T \]",
    "gradient": r"\[ g = \frac{\partial}{\partial b} (y - Xb)^T (y - Xb) = ‹|-› 2 X^T (y - Xb) \]",
    "named density": r"\[ p = \mathcal{N}(x; 0, v) = \frac{1}{\sqrt{2 \pi v}} \exp(-\frac{x^2}{‹|2› v}) \]",
    "bound": r"Let $0 < p < 1$. \[ v = p (1 - p) \le \frac{1}{‹5|4›} \]",
    "rounding": r"\[ v = \frac{2}{3} = 0.‹76|67› \]",
    "conditional mean": r"\[ v = E[aY + b X | X] = a E[Y|X] ‹-|+› b X \]",
    "total variance": r"\[ v = Var(Y) = E[Var(Y|X)] ‹-|+› Var[E(Y|X)] \]",
    "events": r"\[ p = P(A \cup B) = P(A) + P(B) ‹+|-› P(A \cap B) \]",
    "named law": r"\[ m = E_{z \sim q}[\log \frac{b}{z} - a] = \log b ‹+|-› E_{z \sim q}[\log z] - a \]",
    "angle brackets": r"\[ m = \langle (x - a)^2 \rangle_{p(x)} = \langle x^2 - ‹|2› a x \rangle_{p(x)} + a^2 \]",
    "lost inverse": r"\[ m = F(g^{-1}(y)) (1 + y) = F(g‹|^{-1}›(y)) + y F(g^{-1}(y)) \]",
    "power of a function": r"\[ m = f(x) (f(x) + a) = f^‹3|2›(x) + a f(x) \]",
    "order of a derivative": r"\[ m = \frac{d^n}{dt^n} e^{-tx} = (-x)^n e^{‹|-›tx} \]",
    "endless dots": r"\[ m = 1 + x + \frac{x^2}{2!} + \frac{x^3}{3!} + \dots = e^{‹-|›x} \]",
    "correlation": r"\[ r = \mathrm{Corr}(X, Y)^2 = \frac{Cov(X, Y)‹|^2›}{Var(X) Var(Y)} \]",
    "series of moments": r"\[ m = E[e^{tX}] = \sum_{k=0}^\infty \frac{(‹-|›t)^k E(X^k)}{k!} \]",
    "score": r"\[ l(b) = \sum_{i=1}^n y_i b - n e^b \] So \[ \frac{dl}{db} = \sum_{i=1}^n y_i ‹+|-› n e^b \]",
}


def version(text, place):
    before, rest = text.split("‹")
    choices, after = rest.split("›")
    return before + choices.split("|")[place] + after


@pytest.mark.parametrize("case", RIGHT)
def test_no_alarm_on_a_step_that_is_right_in_its_context(statuses, case):
    found = statuses(RIGHT[case])
    assert found
    assert "refuted" not in found


@pytest.mark.parametrize("case", SLIPS)
def test_a_slip_is_caught_and_its_correction_holds(statuses, case):
    wrong, right = (statuses(version(SLIPS[case], place)) for place in (0, 1))
    assert "refuted" in wrong
    assert right[wrong.index("refuted")] in ("proved", "supported")
    assert "refuted" not in right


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
    ],
)
def test_nothing_is_proved_that_the_text_does_not_support(statuses, text):
    assert statuses(text)[-1] != "proved"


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
