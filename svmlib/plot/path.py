"""How a model changes with C."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from svmlib.arrays import as_dense
from svmlib.plot.fitted import final_step
from svmlib.plot.style import BLUE, INK, ORANGE


def path(models: Sequence[Any], *, of: str = "multipliers", ax: Axes | None = None) -> Axes:
    r"""Draw how a model changes with C, from its fits to one training set.

    Derived in :ref:`chapter-tuning`.

    Parameters
    ----------
    models : sequence of fitted estimators
        What :func:`svmlib.regularisation_path` returns, or any models with a ``C``, scikit-learn's
        and pipelines included.
    of : {"multipliers", "weights", "support"}
        Each point's :math:`\beta_i / C`, which is ±1 at the bound, for one binary machine or a
        regression; each entry of ``coef_``; or the number of support vectors.
    ax : Axes, optional
        Where to draw; the current axes by default.

    Examples
    --------
    >>> from svmlib import SVC, datasets, regularisation_path
    >>> from svmlib.plot import path
    >>> X, y = datasets.four_points()
    >>> models = regularisation_path(SVC(kernel="linear"), X, y, [1, 10, 100])
    >>> path(models, of="weights").get_ylabel()
    'weights $w_j$'
    """
    machines = [final_step(model) for model in models]
    needs = {"multipliers": "dual_coef_", "weights": "coef_", "support": "support_"}
    if of not in needs:
        raise ValueError(f"of must be one of {list(needs)}; got {of!r}.")
    if not machines:
        raise ValueError("There are no models to draw.")
    for machine in machines:
        check_is_fitted(machine)
        if not (0 < getattr(machine, "C", 0) < np.inf and hasattr(machine, needs[of])):
            raise ValueError(f"A path of {of} needs a finite C and {needs[of]}, unlike {machine}.")
    machines.sort(key=lambda machine: machine.C)
    Cs = [machine.C for machine in machines]
    ax = ax or plt.gca()
    if of == "support":
        ax.plot(Cs, [len(machine.support_) for machine in machines], color=INK)
        ax.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        ax.set(ylabel="support vectors", ylim=(0, None))
    elif of == "weights":
        ax.plot(Cs, [as_dense(machine.coef_).ravel() for machine in machines], linewidth=1.2)
        ax.set_ylabel("weights $w_j$")
    else:
        shares = _shares(machines)
        alpha = float(np.clip(6 / np.sqrt(shares.shape[1] + 1), 0.1, 0.9))
        for side, colour in (shares.sum(axis=0) > 0, BLUE), (shares.sum(axis=0) <= 0, ORANGE):
            ax.plot(Cs, shares[:, side], color=colour, linewidth=1, alpha=alpha)
        ax.set_ylabel(r"$\beta_i \,/\, C$")
    ax.set(xscale="log", xlabel="$C$")
    return ax


def _shares(machines: Sequence[Any]) -> np.ndarray:
    """A row for each model, and a column for each point that is ever a support vector."""
    if any(machine.dual_coef_.shape[0] > 1 for machine in machines):
        raise ValueError("Multipliers are drawn for two classes. Take one of each estimators_.")
    points = np.unique(np.concatenate([machine.support_ for machine in machines]))
    shares = np.zeros((len(machines), len(points)))
    for row, machine in zip(shares, machines, strict=True):
        row[points.searchsorted(machine.support_)] = as_dense(machine.dual_coef_)[0] / machine.C
    return shares
