"""Laws that are named in words, and equations that the prose says are solved."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        r"\[ \frac{a}{x} - (b+1) = 0, \] which gives \[ x = \frac{a}{b+1}. \]",
        r"Let $X_1,\dots,X_n$ be i.i.d.\ uniform on $[0,\theta]$, with $\theta>0$. "
        r"\[ v = \frac{4}{n}\mathrm{Var}(X_1) = \frac{4}{n}\cdot\frac{\theta^2}{12} \]",
        r"Let $X$ be a Poisson random variable with mean $\lambda>0$. \[ v = E[X^2] = \lambda + \lambda^2 \]",
        r"Let $X_1,\dots,X_n$ be a random sample of size $n$ from an exponential distribution with rate $\lambda$. "
        r"\[ v = E[X_1^2] = \frac{2}{\lambda^2} \]",
        r"Let $X_1,\dots,X_n$ be i.i.d. $N(\mu,\sigma^2)$. \[ v = E[X_1^2] = \mu^2+\sigma^2 \]",
        r"Let $X_1,\dots,X_n$ be i.i.d. $\mathcal{N}(0,1)$ random variables. \[ v = E[X_1^4] = 3 \]",
        r"Let $Z$ be standard normal. \[ v = E[Z^4] = 3 \]",
        r"Let $Y$ be Bernoulli$(p)$. \[ v = \mathrm{Var}(Y) = p(1-p) \]",
        r"Let $Y$ be binomial with parameters $n$ and $p$. \[ v = \mathrm{Var}(Y) = np(1-p) \]",
        r"Let $Y$ be normally distributed with mean $\mu$ and variance $\sigma^2$. "
        r"\[ v = E[e^{tY}] = e^{\mu t + \sigma^2t^2/2} \]",
        r"Let $\Phi$ be the standard normal distribution function. \[ v = \Phi(x)+\Phi(-x) = 1 \]",
    ],
)
def test_a_right_step_holds(statuses, text):
    assert statuses(text)[-1] in ("proved", "supported")


@pytest.mark.parametrize(
    "text",
    [
        r"\[ \frac{a}{x} - (b+1) = 0, \] which gives \[ x = \frac{a}{b-1}. \]",
        r"The score equation is \[ \frac{n}{\theta} - s = 0, \] whose solution is \[ \hat\theta = \frac{s}{n}. \]",
        r"Let $X_1,\dots,X_n$ be i.i.d.\ uniform on $(0,\theta)$, with $\theta>0$. "
        r"\[ v = \frac{4}{n}\mathrm{Var}(X_1) = \frac{4}{n}\cdot\frac{\theta^2}{6} \]",
        r"Suppose that $X$ has a Poisson distribution with parameter $\lambda$. "
        r"\[ v = E[X^2] = \lambda - \lambda^2 \]",
    ],
)
def test_a_slip_is_caught(statuses, text):
    assert statuses(text)[-1] == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        r"Suppose that the logarithm of $Y$ is standard normal. \[ v = E[Y^2] = e^2 \]",
        r"Let $Y$ be uniform on $\{1,\dots,n\}$. \[ v = E[Y] = \frac{n+1}{2} \]",
        r"Given $\Lambda$, $Y$ is Poisson with mean $\Lambda$. "
        r"\[ v = \mathrm{Var}(Y) = E[\Lambda] + \mathrm{Var}(\Lambda) \]",
        r"Let $Y$ be standard normal, truncated at zero. \[ v = E[Y] = \sqrt{2/\pi} \]",
        r"Suppose $Y$ is not uniform on $(0,1)$. \[ v = E[Y] = \frac{1}{3} \]",
        r"Let $Y$ be Poisson with mean $\lambda$, restricted to positive values. "
        r"\[ v = E[Y] = \frac{\lambda}{1-e^{-\lambda}} \]",
        r"Let $Y$ be uniform on $(0,1)$ under the null hypothesis. Under the alternative, "
        r"\[ v = E[Y] = \frac{1}{3} \]",
        r"\[ a x + b y = 0 \] and the second constraint gives \[ x = \frac{b y}{a} + 1 \]",
    ],
)
def test_words_that_change_the_law_or_the_equation_raise_no_alarm(statuses, text):
    assert statuses(text)[-1] != "refuted"
