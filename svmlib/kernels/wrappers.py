"""Kernels that wrap another: they rescale each sample's features, or choose its columns."""

import copy
import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from svmlib.arrays import Floats, Indices, Samples
from svmlib.kernels.algebra import Composite, factor_formula
from svmlib.kernels.base import Kernel, VectorKernel, as_vectors, column_names
from svmlib.kernels.combined import ModulatedGram, TransformedGram
from svmlib.kernels.given import one_at_a_time
from svmlib.kernels.gram import Gram
from svmlib.kernels.standard import PRODUCT, Linear

_X, _Z = r"\mathbf{x}", r"\mathbf{z}"


class Modulated(Composite):
    r"""A kernel whose feature vectors are each multiplied by a number of your choice.

    .. math:: k(\mathbf{x}, \mathbf{z})
        = g(\mathbf{x}) \, k_1(\mathbf{x}, \mathbf{z}) \, g(\mathbf{z})

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    kernel : Kernel
        The kernel :math:`k_1`.
    g : callable
        Takes ``n`` samples and returns ``n`` finite numbers, of any sign. The number for a sample
        must depend on that sample alone.

    Examples
    --------
    >>> from svmlib.kernels import Linear, Modulated
    >>> Modulated(Linear(), lambda X: X[:, 0])([[1, 2]], [[3, 4]])
    array([[33.]])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {"g": [callable]}

    def __init__(self, kernel: Kernel, g: Callable[[Any], Any]) -> None:
        self.kernel, self.g = kernel, g

    def _gram(self, X: Samples) -> Gram:
        return ModulatedGram(self.kernel.gram(X), self._factors(X), self._factors)

    def _factors(self, X: Samples) -> Floats:
        n = X.shape[0]
        with one_at_a_time:
            factors = np.array(self.g(X), float)
        if factors.shape not in ((n,), (n, 1)):
            raise ValueError(f"g returned shape {factors.shape} for {n} samples, not one for each.")
        if not np.isfinite(factors).all():
            raise ValueError("g returned NaN or infinity.")
        return factors.reshape(n)

    def formula(self) -> str:
        return rf"g({_X}) \times {factor_formula(self.kernel)} \times g({_Z})"


class Normalized(Composite):
    r"""A kernel whose feature vectors are scaled to length one, so that size does not count.

    .. math:: k(\mathbf{x}, \mathbf{z}) = \frac{k_1(\mathbf{x}, \mathbf{z})}
        {\sqrt{k_1(\mathbf{x}, \mathbf{x}) \, k_1(\mathbf{z}, \mathbf{z})}}

    A sample of length zero, such as an empty row or string, has the value 0 with every sample.

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    kernel : Kernel
        The kernel :math:`k_1`.

    Examples
    --------
    >>> from svmlib.kernels import Normalized, Spectrum
    >>> Normalized(Spectrum(length=1))(["ab"], ["aabb", "ac", ""]).round(4)
    array([[1. , 0.5, 0. ]])
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def _gram(self, X: Samples) -> Gram:
        gram = self.kernel.gram(X)
        return ModulatedGram(gram, _inverse_lengths(gram), self._factors)

    def _factors(self, X: Samples) -> Floats:
        return _inverse_lengths(self.kernel.gram(X))

    def formula(self) -> str:
        inner = self.kernel.formula()
        own = [rf"\left({inner.replace(*swap)}\right)" for swap in ((_Z, _X), (_X, _Z))]
        return rf"\frac{{{inner}}}{{\sqrt{{{own[0]} {own[1]}}}}}"


def _inverse_lengths(gram: Gram) -> Floats:
    squares = gram.diagonal()
    if not np.isfinite(squares).all():
        raise ValueError("The kernel's values overflow before they are normalised. Scale X.")
    if squares.min() < 0:
        raise ValueError(
            f"Cannot normalise: k(x, x) is {squares.min():g} for some x, and a squared length "
            "cannot be negative. This function is not a kernel."
        )
    return np.divide(1, np.sqrt(squares), out=np.zeros(len(squares)), where=squares > 0)


class Cosine(VectorKernel):
    r"""The cosine of the angle between two vectors, and 0 if either is zero.

    .. math:: k(\mathbf{x}, \mathbf{z})
        = \frac{\mathbf{x} \cdot \mathbf{z}}{\|\mathbf{x}\| \, \|\mathbf{z}\|}

    Derived in :ref:`chapter-kernels`.

    Examples
    --------
    >>> from svmlib.kernels import Cosine
    >>> Cosine()([[1, 0]], [[3, 4]]).round(4)
    array([[0.6]])
    """

    _takes_rows = True

    def _gram(self, X: Samples) -> Gram:
        return Normalized(Linear()).gram(X)

    def formula(self) -> str:
        return rf"\frac{{{PRODUCT}}}{{\|{_X}\| \, \|{_Z}\|}}"


class OnColumns(Composite):
    r"""A kernel that sees only some of the features.

    .. math:: k(\mathbf{x}, \mathbf{z}) = k_1(\mathbf{x}_S, \mathbf{z}_S)

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    kernel : Kernel
        A kernel on vectors.
    columns : int, str, list of either, slice or boolean mask
        The set :math:`S`: positions, or the names of a data frame's columns.

    Examples
    --------
    >>> from svmlib.kernels import Linear, OnColumns
    >>> OnColumns(Linear(), [0, 2])([[1, 2, 3]], [[4, 5, 6]])
    array([[22.]])
    """

    def __init__(self, kernel: Kernel, columns: Any) -> None:
        self.kernel, self.columns = kernel, columns

    def _names(self) -> list[str]:
        chosen = [] if isinstance(self.columns, slice) else np.ravel(self.columns).tolist()
        return chosen if all(isinstance(each, str) for each in chosen) else []

    def for_columns(self, names: Sequence[Any] | None) -> Kernel:
        if names is None:
            return self
        names = list(names)
        kernel = copy.copy(self)
        if wanted := self._names():
            if unclear := [name for name in wanted if names.count(name) != 1]:
                raise ValueError(f"X does not have exactly one column named {unclear[0]!r}.")
            kernel.columns = [names.index(name) for name in wanted]
        kernel.kernel = self._part("kernel").for_columns(
            [names[place] for place in kernel._positions(len(names))]
        )
        return kernel

    def _positions(self, width: int) -> Indices:
        if self._names():
            raise ValueError(
                f"The columns {self.columns!r} are chosen by name, but X has no names here. "
                "Pass a data frame, or choose by position."
            )
        try:
            chosen = self.columns if isinstance(self.columns, slice) else np.ravel(self.columns)
            positions = np.arange(width)[chosen]
        except (IndexError, TypeError):
            positions = np.empty(0, int)
        if not len(positions):
            raise ValueError(f"columns={self.columns!r} must choose among X's {width} columns.")
        return positions

    def samples(self, X: Any) -> Samples:
        kernel = self.for_columns(column_names(X))
        assert isinstance(kernel, OnColumns)
        X = as_vectors(X)
        kernel._part("kernel").samples(_choose(X, kernel._positions(X.shape[1])))
        return X

    def _gram(self, X: Samples) -> Gram:
        choose = functools.partial(_choose, positions=self._positions(X.shape[1]))
        return TransformedGram(self.kernel.gram(choose(X)), choose)

    def formula(self) -> str:
        columns = self.columns
        if isinstance(columns, slice):
            ends = columns.start, columns.stop, *([columns.step] if columns.step else [])
            label = ":".join("" if end is None else str(end) for end in ends)
        else:
            chosen = np.ravel(columns)
            label = ", ".join(map(str, chosen.nonzero()[0] if chosen.dtype == bool else chosen))
        label = re.sub(r"[^\w,:.-]|_", " ", label)  # a column's name is not LaTeX
        formula = factor_formula(self.kernel)
        for point in _X, _Z:
            formula = formula.replace(point, rf"{{{point}_{{\text{{{label}}}}}}}")
        return formula


def _choose(X: Samples, positions: Indices) -> Samples:
    return as_vectors(X[:, positions])
