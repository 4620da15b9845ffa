"""The five kernels that estimators know by name."""

from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from svmlib.arrays import Floats, Samples
from svmlib.kernels.base import VectorKernel, latex_factor, latex_number
from svmlib.kernels.coordinatewise import ABSOLUTE_DIFFERENCE, CoordinateSums
from svmlib.kernels.distances import MOST_CANCELLATION, SquaredDistances
from svmlib.kernels.elementwise import decay
from svmlib.kernels.gram import Gram
from svmlib.kernels.monomials import count_monomials, weighted_monomials
from svmlib.kernels.products import GaussianGram, LinearGram, MappedGram, ProductGram, SigmoidGram

GAMMA = [Interval(Real, 0, None, closed="left")]
COEF0 = [Interval(Real, None, None, closed="neither")]
DEGREE = [Interval(Integral, 0, None, closed="left")]
PRODUCT = r"\mathbf{x} \cdot \mathbf{z}"
DISTANCE = r"\|\mathbf{x} - \mathbf{z}\|"


def _affine(gamma: float, coef0: float) -> str:
    shift = f" {'+' if coef0 > 0 else '-'} {latex_number(abs(coef0))}" if coef0 else ""
    return latex_factor(gamma) + PRODUCT + shift


class Linear(VectorKernel):
    r"""The inner product itself.

    .. math:: k(\mathbf{x}, \mathbf{z}) = \mathbf{x} \cdot \mathbf{z}

    Derived in :ref:`chapter-kernels`.

    Examples
    --------
    >>> from svmlib.kernels import Linear
    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    _takes_rows = True

    def _gram(self, X: Samples) -> Gram:
        return LinearGram(X)

    def formula(self) -> str:
        return PRODUCT


class Polynomial(VectorKernel):
    r"""The inner product of all monomials up to a degree.

    .. math:: k(\mathbf{x}, \mathbf{z}) = (\gamma\, \mathbf{x} \cdot \mathbf{z} + c)^p

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    degree : int
        The power :math:`p`.
    gamma : float
        The scale :math:`\gamma` of the product.
    coef0 : float
        The constant :math:`c`. Zero leaves only monomials of degree exactly :math:`p`.

    Examples
    --------
    >>> from svmlib.kernels import Polynomial
    >>> Polynomial(degree=2)([[1, 2]], [[3, 4]])
    array([[144.]])
    >>> Polynomial(degree=2).feature_map([[1, 2]]).round(3)
    array([[1.   , 1.414, 2.828, 1.   , 2.828, 4.   ]])
    >>> Polynomial(degree=3).dimension(10)
    286
    """

    _takes_rows = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "degree": DEGREE,
        "gamma": GAMMA,
        "coef0": COEF0,
    }

    def __init__(self, degree: int = 3, gamma: float = 1.0, coef0: float = 1.0) -> None:
        self.degree, self.gamma, self.coef0 = degree, gamma, coef0

    def _gram(self, X: Samples) -> Gram:
        return ProductGram(X, self.gamma, self.coef0, self.degree)

    def dimension(self, n_features: int) -> int:
        """How many columns :meth:`feature_map` makes of ``n_features``, the constant included."""
        self.check_parameters()
        return count_monomials(n_features + (self.coef0 != 0), self.degree)

    def feature_map(self, X: Any) -> Floats:
        """The dense matrix of ``φ(x)`` for each ``x`` in ``X``, with ``φ(x) · φ(z) = k(x, z)``.

        Columns are monomials, by degree and then in dictionary order. A map of more than 2²⁵
        numbers (256 MB) or of a degree above 100 is refused.
        """
        self.check_parameters()
        return weighted_monomials(self.samples(X), self.degree, self.gamma, self.coef0)

    def formula(self) -> str:
        return f"({_affine(self.gamma, self.coef0)})^{{{self.degree}}}"


class RBF(VectorKernel):
    r"""The Gaussian, or radial basis function, kernel.

    .. math:: k(\mathbf{x}, \mathbf{z}) = \exp(-\gamma \|\mathbf{x} - \mathbf{z}\|^2)

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    gamma : float
        The larger :math:`\gamma`, the shorter each point's reach.

    Examples
    --------
    >>> from svmlib.kernels import RBF
    >>> RBF(gamma=0.5)([[0, 0]], [[1, 1]]).round(4)
    array([[0.3679]])
    """

    _takes_rows = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {"gamma": GAMMA}

    def __init__(self, gamma: float = 1.0) -> None:
        self.gamma = gamma

    def _gram(self, X: Samples) -> Gram:
        fast = GaussianGram(X, self.gamma)
        if fast.reach <= MOST_CANCELLATION:
            return fast
        return MappedGram(SquaredDistances(X), partial(decay, rate=self.gamma))

    def formula(self) -> str:
        return rf"\exp(-{latex_factor(self.gamma)}{DISTANCE}^2)"


class Laplacian(VectorKernel):
    r"""A kernel that decays with distance, not with its square.

    .. math:: k(\mathbf{x}, \mathbf{z}) = \exp(-\gamma \|\mathbf{x} - \mathbf{z}\|)

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    gamma : float
        The rate of decay.
    norm : {"l2", "l1"}
        The Euclidean distance, as in textbooks, or the sum of absolute differences, as in
        scikit-learn's ``laplacian_kernel``.

    Examples
    --------
    >>> from svmlib.kernels import Laplacian
    >>> Laplacian(gamma=0.2)([[0, 0]], [[3, 4]]).round(4)
    array([[0.3679]])
    >>> Laplacian(gamma=0.2, norm="l1")([[0, 0]], [[3, 4]]).round(4)
    array([[0.2466]])
    """

    _takes_rows = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "gamma": GAMMA,
        "norm": [StrOptions({"l1", "l2"})],
    }

    def __init__(self, gamma: float = 1.0, norm: str = "l2") -> None:
        self.gamma, self.norm = gamma, norm

    def _gram(self, X: Samples) -> Gram:
        if self.norm == "l1":
            distances = CoordinateSums(X, ABSOLUTE_DIFFERENCE)
            return MappedGram(distances, partial(decay, rate=self.gamma))
        return MappedGram(SquaredDistances(X), self._profile)

    def _profile(self, squared: Floats) -> Floats:
        return decay(np.sqrt(squared, out=squared), self.gamma)

    def formula(self) -> str:
        norm = DISTANCE + ("_1" if self.norm == "l1" else "")
        return rf"\exp(-{latex_factor(self.gamma)}{norm})"


class Sigmoid(VectorKernel):
    r"""The hyperbolic tangent of a product. For most settings it is not positive semidefinite.

    .. math:: k(\mathbf{x}, \mathbf{z}) = \tanh(\gamma\, \mathbf{x} \cdot \mathbf{z} + c)

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    gamma : float
        The scale :math:`\gamma` of the product.
    coef0 : float
        The constant :math:`c`.

    Examples
    --------
    >>> from svmlib.kernels import Sigmoid
    >>> Sigmoid(gamma=0.1)([[1, 2]], [[3, 4]]).round(4)
    array([[0.8005]])
    """

    _takes_rows = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {"gamma": GAMMA, "coef0": COEF0}

    def __init__(self, gamma: float = 1.0, coef0: float = 0.0) -> None:
        self.gamma, self.coef0 = gamma, coef0

    def _gram(self, X: Samples) -> Gram:
        return SigmoidGram(X, self.gamma, self.coef0)

    def formula(self) -> str:
        return rf"\tanh({_affine(self.gamma, self.coef0)})"
