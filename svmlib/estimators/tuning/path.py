"""The regularisation path: one model at many values of C."""

from typing import Any

import numpy as np
from sklearn.base import clone

from svmlib.estimators.inputs import check_targets
from svmlib.estimators.svc import SVC
from svmlib.estimators.svr import SVR


def regularisation_path(
    model: SVC | SVR, X: Any, y: Any, Cs: Any, sample_weight: Any = None
) -> list[Any]:
    r"""Fit ``model`` at every C, each fit starting from a neighbour and sharing kernel values.

    Once no multiplier is at its bound :math:`\alpha_i = C`, the path has ended, and higher values
    cost nothing.

    Derived in :ref:`chapter-tuning`.

    Parameters
    ----------
    model : SVC or SVR
        Supplies every parameter but ``C``. It is not modified.
    X, y, sample_weight
        As for ``model.fit``.
    Cs : array-like
        Positive, finite values, in any order.

    Returns
    -------
    list of fitted models, in the order of ``Cs``

    Examples
    --------
    >>> from svmlib import SVC, regularisation_path
    >>> X, y = [[0], [1]], [0, 1]
    >>> path = regularisation_path(SVC(kernel="linear"), X, y, [0.5, 1, 2, 4])
    >>> [model.coef_.item() for model in path]
    [0.5, 1.0, 2.0, 2.0]
    """
    rising, places = np.unique(check_Cs(Cs), return_inverse=True)
    fresh = unfitted(model)
    X, weights = fresh._check(X, sample_weight)
    y = check_targets(y, len(weights)) if isinstance(model, SVR) else y
    models = [draft.completed() for draft in fresh._drafts(X, y, weights, rising.tolist())]
    for fitted in models:
        fitted._warn_unless_converged()
    return [models[place] for place in places]


def check_Cs(Cs: Any) -> list[Any]:
    """The values of C as a list, each as it was given."""
    values = np.asarray(Cs)
    numbers = values.ndim == 1 and values.size and values.dtype.kind in "iuf"
    if not (numbers and np.isfinite(values).all() and (values > 0).all()):
        raise ValueError(f"Cs must be a list of one or more positive, finite numbers; got {Cs!r}.")
    return list(Cs)


def unfitted(model: Any) -> Any:
    """A fresh copy of an SVC or SVR, with its parameters checked."""
    if not isinstance(model, SVC | SVR):
        kind = type(model)
        raise TypeError(f"Expected svmlib's SVC or SVR, got {kind.__module__}.{kind.__name__}.")
    model._validate_params()
    return clone(model)
