"""Slips of many kinds are caught, and steps that look the same but rest on the text are left alone."""

import pytest

# Each of these is right in its context, though most are not identities.
RIGHT = {
    "large samples": r"For $n$ large, \[ v = \frac{2\sigma^4}{n-1} = \frac{2\sigma^4}{n} \]",
    "model formula": r"We remove the intercept: \[ y \sim x + z - 1 = 0 + x + z \]",
    "model formula named in words": r"In R notation, \[ y = a + b + a*b = (a + b)^2 \] and \[ (x + z)^2 = x*z \]",
    "model changed in words": (
        r"\[ s^2 = \frac1n \sum_{i=1}^n x_i^2 \] From now on we divide by the degrees of freedom, so "
        r"\[ Q = (n - 1) s^2 = \sum_{i=1}^n x_i^2 \]"
    ),
    "model changed within the prose": r"Let $g = w - e d$. We turn to gradient ascent. \[ u = g - w = e d \]",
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
    "new model in a new section": (
        r"\section{AR} \[ \gamma = \frac{\sigma^2}{1 - \phi^2} \] "
        r"\section{MA} \[ \rho = \frac{\phi \sigma^2}{\gamma} = \frac{\phi}{1 + \phi^2} \]"
    ),
    "treatment named in an earlier section": (
        r"\section{A} Let $G$ be a binary treatment. "
        r"\section{B} \[ v = Var(G Y) = E[G Y^2] - E[G Y]^2 \]"
    ),
    "indicator in words": (
        r"Let $d_i$ be one if treated and zero otherwise. \[ q = (d_i - p)^2 = d_i - 2 p d_i + p^2 \]"
    ),
    "signs": r"Each $s$ is plus or minus one. \[ v = (s - m)^2 = 1 - 2 m s + m^2 \]",
    "three shares": r"The shares are $a$, $b$ and $c$. \[ H = 2ab + 2ac + 2bc = 1 - a^2 - b^2 - c^2 \]",
    "equal arms": r"The arms have sizes $m$ and $n$, so \[ v = \frac{mn}{m + n} = \frac{m + n}{4} \]",
    "rotation": r"Let $R$ be a $3 \times 3$ rotation and $x \in \mathbb{R}^3$. \[ z = R^{-1} x = R^\top x \]",
    "commuting matrices": r"Let $C$ and $S$ be $n \times n$ circulant matrices. \[ M = C S = S C \]",
    "inverses that cancel": (
        r"Let $S$, $O$ and $B$ be $p \times p$ matrices. \[ \mathrm{tr}(O S B) = \mathrm{tr}(B) = \mathrm{tr}(B S O) \]"
    ),
    "inner product": r"Let $x, w \in \mathbb{R}^d$. \[ m = y (w x + b) = y w^\top x + y b \]",
    "generic constant": r"The value of $C$ may change from line to line. \[ b = (C h^2)^2 = C h^4 \]",
    "log posterior": r"\[ \log p(t | x) = -\frac{x^2}{2} + x t - t^2 = x t - t^2 \]",
    "scaled zero": r"\[ 0 = 2a - 2b + 2c = a - b + c \]",
    "standard error": r"\[ b = 1.2/2 = 0.6(0.1) \]",
    "new parameter of a function": r"\[ D(v) = \log v + \frac{x}{v} \] which becomes \[ D(t) = -\log t + t x \]",
    "fourth moments of a law": (
        r"Let $X_1, \dots, X_n \sim N(\mu, \sigma^2)$ be independent, with mean $\bar X$, and "
        r"$Q = \sum_{i=1}^n (X_i - \bar X)^2$. Hence \[ Var(Q) = 2(n - 1)\sigma^4 \]"
    ),
    "mean of a reciprocal": (
        r"Let $\hat g = \log x_{k:n}$ and $E[\hat g] = g$. Then \[ E[1/\hat g] = \frac{k}{g (k - 1)} \]"
    ),
    "consistency": r"\[ E[T Y] = E[T Y(1)] = m \]",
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
    "derivative of a defined function": (
        r"\[ v(n) = \frac1n + \frac1{N - mn} \] Then \[ v'(n) = -\frac1{n^2} + \frac{‹1|m›}{(N - mn)^2} \]"
    ),
    "lost root": r"\[ x = \sqrt{a_t}(\sqrt{b_t} u + v_t) = \sqrt{a_t b_t} u + ‹|\sqrt{a_t}› v_t \]",
    "factor of a whole side": r"\[ g = 2p_j - 2q_j + 2r = ‹(p_j - q_j) + r|2(p_j - q_j) + 2r› \]",
    "weight for its complement": (
        r"\[ b = \bar y_r - (W \bar y_r + (1 - W) \bar y_m) = ‹W|(1 - W)›(\bar y_r - \bar y_m) \]"
    ),
    "square outside its bracket": r"\[ v = \hat s^2 - r^2 \hat s^2 = \hat s^2 ‹(1 - r)^2|(1 - r^2)› \]",
    "two changes at once": r"\[ v = t - \frac{t^2}{t + s/m} = \frac{t s}{‹t + m s|m t + s›} \] Say $m = 6$.",
    "term lost in an exponent": r"\[ L = u^y (1 - u)^{n - y} (1 - u)^{b - 1} = u^y (1 - u)^{b + n ‹|- y› - 1} \]",
    "conclusion after if": (
        r"If $a$ and $b$ are positive, then "
        r"\[ m = \frac{\Gamma(a + 2) \Gamma(a + b)}{\Gamma(a) \Gamma(a + b + 2)} = "
        r"\frac{a(a + 1)}{‹(a + b + 2)|(a + b)›(a + b + 1)} \]"
    ),
    "fixed regressor": (
        r"In regression, \[ v = Var(\bar y - \hat\beta \bar x) = "
        r"Var(\bar y) + \bar x‹|^2› Var(\hat\beta) - 2 \bar x Cov(\bar y, \hat\beta) \]"
    ),
    "multiple of a normal mean": (
        r"Let $\bar X \sim N(\theta, \sigma^2/n)$. \[ R = 1 + Var(c \bar X) = 1 + \frac{c‹|^2› \sigma^2}{n} \]"
    ),
    "white noise": (
        r"Let $e_t \sim \mathrm{WN}(0, \sigma^2)$. "
        r"\[ v = Var(e_t + \theta e_{t-1}) = (1 ‹-|+› \theta^2) \sigma^2 \]"
    ),
    "matrices in the wrong order": (
        r"Let $A$ and $B$ be invertible $p \times p$ matrices. "
        r"\[ C = [A^{-1}(A + B)B^{-1}]^{-1} = ‹(A + B)^{-1} B|B (A + B)^{-1}› A \]"
    ),
    "lost transpose": r"\[ b = (X'X)^{-1} X' (X \beta + u) = \beta + (X'X)^{-1} X‹|'› u \]",
    "name that is also a function": (
        r"Let $H$ be the cumulative hazard. "
        r"\[ m = \frac{d}{dt} \log(1 + a H(t)) = \frac{‹|a› H'(t)}{1 + a H(t)} \]"
    ),
    "sum over a condition": (
        r"\[ v = \sum_{j: t_j \le t} \frac{p_j (1 - p_j)}{p_j^2} = \sum_{j: t_j \le t} \frac{1 ‹+|-› p_j}{p_j} \]"
    ),
    "sum over pairs": r"\[ s = \sum_{1 \le i < j \le n} 2 x_i x_j = (\sum_{i=1}^n x_i)^2 ‹+|-› \sum_{i=1}^n x_i^2 \]",
    "potential outcomes": r"\[ d = E[Y(1) - Y(0)] = E[Y(1)] ‹+|-› E[Y(0)] \]",
    "mean under a density": r"\[ K = E_q[\log \frac{q(z)}{p(x)}] = E_q[\log q(z)] ‹+|-› \log p(x) \]",
    "value mentioned in passing": (
        r"Figure 2 has $s = 1$. In general \[ J = \frac{d^2}{dm^2} \frac{(x - m)^2}{2 s^2} = \frac{1}{s‹|^2›} \]"
    ),
    "square of a mean": r"\[ v = E[(X - m)^2] + m^2 = E[X‹]^2|^2]› - 2 m E[X] + 2 m^2 \]",
    "definition that outlives a change of model": (
        r"Let \[ r = \frac{t}{t + s} \] Now consider two groups. "
        r"\[ u = 1 - r = \frac{s}{t + s} \] \[ v = t + s/m = \frac{t + s}{m} (1 + ‹m|(m - 1)› r) \]"
    ),
    "arithmetic after a law": r"\[ Y \sim N(0, (a + b)^2) \] \[ v = (a + b)^2 = a^2 + ‹a b|2 a b› + b^2 \]",
    "definition of an earlier section": (
        r"\section{A} Let \[ r = \frac{t}{t + s} \] "
        r"\section{B} \[ u = 1 - r = \frac{s}{t + s} \] \[ v = t + s/m = \frac{t + s}{m} (1 + ‹m|(m - 1)› r) \]"
    ),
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
