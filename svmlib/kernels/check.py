"""Testing whether a function behaves as a kernel on some samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh

from svmlib import parallel
from svmlib.arrays import Floats
from svmlib.kernels.base import Kernel, as_samples, column_names
from svmlib.kernels.given import CalledGram

MOST_SAMPLES = 4000


@dataclass(frozen=True, repr=False, eq=False)
class KernelCheck:
    """What :func:`check_kernel` found. It is true if the function passed.

    Derived in :ref:`chapter-kernels`.

    Attributes
    ----------
    passed : bool
        Whether the Gram matrix is symmetric and positive semidefinite, to within rounding.
    symmetric : bool
        Whether it is symmetric.
    smallest_eigenvalue : float
        That of its symmetric part.
    witness : None, (int, int) or array of shape (n,)
        None on a pass. Otherwise rows ``i, j`` with ``K[i, j] != K[j, i]``, or else a unit vector
        ``c`` with ``c @ K @ c == smallest_eigenvalue``: a squared length that is negative.

    Examples
    --------
    >>> from svmlib.kernels import check_kernel
    >>> check_kernel(lambda X, Z: X - Z.T, [[0], [1]])
    Not a kernel: k(X[0], X[1]) differs from k(X[1], X[0]).
    """

    passed: bool
    symmetric: bool
    smallest_eigenvalue: float
    witness: tuple[int, int] | Floats | None

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        if isinstance(self.witness, tuple):
            i, j = self.witness
            return f"Not a kernel: k(X[{i}], X[{j}]) differs from k(X[{j}], X[{i}])."
        eigenvalue = f"smallest eigenvalue {self.smallest_eigenvalue:.3g}"
        if self.passed:
            return f"Passed on these samples: symmetric, {eigenvalue}."
        return f"Not a kernel: symmetric, but with {eigenvalue}."


def check_kernel(kernel: Callable[..., Any], X: Any, *, tol: float = 1e-10) -> KernelCheck:
    r"""Test the Gram matrix of some samples for what every kernel's has.

    .. math:: K = K^\top, \qquad \mathbf{c} \cdot K \mathbf{c} \ge 0 \text{ for all } \mathbf{c}

    A failure proves that the function is not a kernel. A pass speaks only for these samples.

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    kernel : Kernel or callable
        ``kernel(X, Z)`` gives the matrix of values between two sets of samples.
    X : array-like, sparse matrix or list of strings
        At most 4,000 samples.
    tol : float
        What counts as rounding, relative to the matrix's largest row sum of absolute values.
        A function that computes in float32 needs about 1e-6.

    Returns
    -------
    KernelCheck

    Examples
    --------
    >>> from svmlib import kernels
    >>> from svmlib.kernels import check_kernel
    >>> check_kernel(kernels.RBF(), [[1], [2]])
    Passed on these samples: symmetric, smallest eigenvalue 0.632.
    >>> check_kernel(kernels.Sigmoid(), [[1], [2]])
    Not a kernel: symmetric, but with smallest eigenvalue -0.0909.
    """
    if not 0 <= tol < np.inf:
        raise ValueError(f"tol must be finite and not negative; got {tol!r}.")
    K = whole_matrix(kernel, X)
    allowance = tol * abs(K).sum(axis=1).max()
    i, j = divmod(int(abs(K - K.T).argmax()), len(K))
    values, vectors = eigh((K + K.T) / 2, subset_by_index=(0, 0), overwrite_a=True)
    smallest = float(values[0])
    if abs(K[i, j] - K[j, i]) > allowance:
        return KernelCheck(False, False, smallest, (i, j))
    if smallest < -allowance:
        return KernelCheck(False, True, smallest, vectors[:, 0])
    return KernelCheck(True, True, smallest, None)


def whole_matrix(kernel: Callable[..., Any], X: Any) -> Floats:
    """The Gram matrix of a kernel object or a function on a few samples, written out."""
    if isinstance(kernel, type) or not callable(kernel):
        raise ValueError(f"Expected a kernel such as RBF(), or a function k(X, Z); got {kernel!r}.")
    if isinstance(kernel, Kernel):
        kernel.check_parameters()
        kernel = kernel.for_columns(column_names(X))
        X = kernel.samples(X)
    else:
        X = as_samples(X)
    if not 0 < X.shape[0] <= MOST_SAMPLES:
        raise ValueError(
            f"X has {X.shape[0]} samples, and the limit for a whole Gram matrix is 1 to "
            f"{MOST_SAMPLES}. Pass a random subset."
        )
    everyone = np.arange(X.shape[0])
    with parallel.threads():
        gram = kernel.gram(X) if isinstance(kernel, Kernel) else CalledGram(kernel, X)
        K = gram.block(everyone, everyone)
    if not np.isfinite(K).all():
        raise ValueError("The kernel's values overflow. Scale the features.")
    return K
