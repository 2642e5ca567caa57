"""The figures of the two sources, and others on their examples. Each function fills a Matplotlib figure."""

from matplotlib.figure import Figure

from symreject.functionals.two_means import TwoMeans
from symreject.laws.named import normal
from symreject.models.model import Model
from symreject.report import figures


def _normal_classes(first: int, second: int) -> Model:
    return Model([normal(first, 1), normal(second, 1)])


def roc(figure: Figure) -> None:
    """Figure 1 of Santos-Pereira and Pires."""
    ax = figures.plot_model_roc(_normal_classes(0, 2), tangents=[0.5], ax=figure.add_subplot())
    ax.set_title("N(0, 1) against N(2, 1), equal priors")


def regions(figure: Figure) -> None:
    """Chow's rule for the same classes."""
    ax = figures.plot_regions(_normal_classes(0, 2).chow_rule(0.2), ax=figure.add_subplot())
    ax.set_title("Chow's rule with $t = 0.2$")


def error_reject(figure: Figure) -> None:
    """What rejecting buys for the same classes."""
    ax = figures.plot_error_reject(_normal_classes(0, 2), marks=[0.1, 0.2, 0.3], ax=figure.add_subplot())
    ax.set_title("Chow's rule for N(0, 1) and N(2, 1)")


def influence(figure: Figure) -> None:
    """The poster's influence functions, and the second-order one that it calls for."""
    model, (cutoff, theoretical, empirical) = _normal_classes(-1, 1), figure.subplots(1, 3)
    for name, means in (("2-means", TwoMeans()), ("2-medians", TwoMeans("absolute"))):
        figures.plot_influence(means.cutoff, model, label=name, ax=cutoff).set_title("Cut-off")
        figures.plot_influence(means.theoretical_error, model, order=2, label=name, ax=theoretical)
    for group in (1, 2):
        figures.plot_influence(
            TwoMeans().empirical_error, model, group=group, label=f"from group {group}", ax=empirical
        )
    theoretical.set_title("Theoretical error")
    empirical.set_title("Empirical error")


def contamination(figure: Figure) -> None:
    """Figures 1 (above) and 2 (below) of the poster: the error rates of 2-means for N(-1, 1) and N(1, 1)."""
    model, means = _normal_classes(-1, 1), TwoMeans()
    settings = {"$x = -0.5$": ((0, 0.5), -0.5), r"$\varepsilon = 0.1$": (0.1, (-5, 5))}
    for (title, (epsilon, x)), (above, below) in zip(settings.items(), figure.subplots(2, 2).T, strict=True):
        figures.plot_contamination(means.theoretical_error, model, epsilon=epsilon, x=x, ax=above)
        for group in (1, 2):
            label = f"point from group {group}"
            figures.plot_contamination(
                means.empirical_error, model, epsilon=epsilon, x=x, group=group, label=label, ax=below
            )
        above.set(title=title, ylabel="Theoretical error")
        below.set(ylabel="Empirical error")
