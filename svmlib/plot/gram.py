"""The Gram matrix as a picture."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from svmlib.arrays import as_dense
from svmlib.kernels import Linear
from svmlib.kernels.check import whole_matrix
from svmlib.plot.style import INK, SIGNED, plain

_POSITIVE = LinearSegmentedColormap.from_list("positive", SIGNED(np.linspace(0.5, 1, 9)))
_MOST_NAMED = 26


def gram(
    kernel: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    names: Mapping[Any, str] | None = None,
    colorbar: bool = True,
) -> Axes:
    r"""Draw the Gram matrix :math:`K_{ij} = k(\mathbf{x}_i, \mathbf{x}_j)`, grouped by class.

    A kernel that suits the classes shows blocks along the diagonal. A bare diagonal means that it
    is too narrow, and one flat colour that it is too wide.

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    kernel : Kernel, callable or fitted estimator
        A kernel, or a kernel machine or linear model (scikit-learn's included), alone or at the
        end of a pipeline or search.
    X : array-like, sparse matrix or list of strings, optional
        At most 4,000 samples, as the model takes them. By default, its support vectors.
    y : array-like of shape (n,), optional
        Labels or targets of ``X`` by which to sort the rows and columns.
    ax : Axes, optional
        Where to draw; the current axes by default.
    names : dict, optional
        What to call each label.
    colorbar : bool
        Whether to add the scale of colours.

    Examples
    --------
    >>> from svmlib import datasets, kernels
    >>> from svmlib.plot import gram
    >>> ax = gram(kernels.RBF(), *datasets.rings())
    >>> ax.images[0].get_array().shape
    (80, 80)
    """
    K = _of_model(kernel, X) if hasattr(kernel, "fit") else _of_kernel(kernel, X)
    ax = ax or plt.gca()
    ax.set(xlabel="sample $j$", ylabel="sample $i$")
    if y is not None:
        labels = column_or_1d(y)
        check_consistent_length(K, labels)
        order = np.argsort(labels, kind="stable")
        K = K[np.ix_(order, order)]
        if type_of_target(labels) != "continuous":
            _mark_classes(labels, names or {}, ax)
    top = abs(K).max() or 1
    signed = K.min() < -1e-12 * top
    image = ax.imshow(K, cmap=SIGNED if signed else _POSITIVE, vmin=-top * signed, vmax=top)
    ax.spines[:].set_visible(True)
    if colorbar:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.05, 1)))
    return ax


def _mark_classes(labels: np.ndarray, names: Mapping[Any, str], ax: Axes) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) > _MOST_NAMED:
        return
    ends = counts.cumsum() - 0.5
    for end in ends[:-1]:
        ax.axhline(end, color=INK, linewidth=0.6)
        ax.axvline(end, color=INK, linewidth=0.6)
    signs = set(classes.tolist()) == {-1, 1}
    texts = [
        f"${int(value):+}$" if signs and value not in names else plain(names.get(value, value))
        for value in classes.tolist()
    ]
    ax.set_xticks(ends - counts / 2, texts)
    ax.set_yticks(ends - counts / 2, texts)
    ax.tick_params(length=0)
    ax.set(xlabel="sample $j$, by class", ylabel="sample $i$, by class")


def _of_kernel(kernel: Any, X: Any) -> np.ndarray:
    if X is None:
        raise ValueError("Pass the samples X: there are no support vectors to draw instead.")
    if not (isinstance(kernel, str) and kernel == "precomputed"):
        return whole_matrix(kernel, X)
    K = check_array(X, accept_sparse=True)
    if K.shape[0] != K.shape[1]:
        raise ValueError(f"A precomputed Gram matrix must be square; got shape {K.shape}.")
    return as_dense(K)


def _of_model(model: Any, X: Any) -> np.ndarray:
    check_is_fitted(model)
    if hasattr(model, "best_estimator_"):
        return _of_model(model.best_estimator_, X)
    if isinstance(model, Pipeline):
        return _of_model(model[-1], X if X is None or len(model) == 1 else model[:-1].transform(X))
    if X is None and getattr(model, "support_vectors_", np.empty(0)).shape[0]:
        X = model.support_vectors_
    return _of_kernel(_kernel_of(model), X)


def _kernel_of(model: Any) -> Any:
    kernel = getattr(model, "kernel_", getattr(model, "kernel", None))
    if kernel is None:
        if not hasattr(model, "coef_"):
            raise ValueError(f"{type(model).__name__} has no kernel, and is not a linear model.")
        return Linear()
    if callable(kernel) or kernel == "precomputed":
        return kernel
    # scikit-learn's models keep the kernel's name, and its SVMs the γ that they settled on.
    settings = model.get_params() | ({"gamma": model._gamma} if hasattr(model, "_gamma") else {})
    settings = {name: settings[name] for name in ("gamma", "degree", "coef0") if name in settings}
    return lambda X, Z: pairwise_kernels(X, Z, metric=kernel, filter_params=True, **settings)
