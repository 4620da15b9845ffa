"""What ``+``, ``*`` and ``**`` make of kernels. Each is a kernel if its parts are."""

import copy
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

from svmlib.arrays import Samples
from svmlib.kernels.base import Kernel, latex_number
from svmlib.kernels.combined import (
    ConstantGram,
    PowerOfGram,
    ProductOfGrams,
    ScaledGram,
    SumOfGrams,
)
from svmlib.kernels.gram import Gram
from svmlib.kernels.products import ProductGram
from svmlib.kernels.standard import Linear

# How tightly each operation binds, which decides where brackets go.
_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def _check_weight(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) < float("inf")):
        raise ValueError(
            f"The {name} must be a finite number and not negative; got {value!r}. "
            "A negative multiple of a kernel, or a difference of two, need not be a kernel."
        )


def _operand(part: Kernel, binding: int) -> str:
    """The part's repr, in brackets if it binds less tightly than ``binding``."""
    return f"({part!r})" if getattr(part, "_binding", _ATOM) < binding else repr(part)


def factor_formula(part: Kernel) -> str:
    """The formula of one factor in a product, in brackets if it is a sum."""
    is_sum = getattr(part, "_binding", _ATOM) < _PRODUCT
    return rf"\left({part.formula()}\right)" if is_sum else part.formula()


def _entrywise(factor: Kernel, X: Samples) -> Gram:
    """A factor's matrix. A linear one cannot sum through ``w`` here, so float32 is worth having."""
    return ProductGram(X) if type(factor) is Linear else factor.gram(X)


class Composite(Kernel):
    """A kernel built on the kernels that the attributes ``_parts`` hold."""

    _parts: ClassVar[tuple[str, ...]] = ("kernel",)

    def _part(self, name: str) -> Kernel:
        if not isinstance(part := getattr(self, name), Kernel):
            raise ValueError(
                f"The {name!r} parameter of {type(self).__name__} must be a kernel object, "
                f"such as RBF() or an instance of your own subclass of Kernel; got {part!r}."
            )
        return part

    def check_parameters(self) -> None:
        super().check_parameters()
        for name in self._parts:
            self._part(name).check_parameters()

    def samples(self, X: Any) -> Samples:
        for name in self._parts:  # each part may refuse
            samples = self._part(name).samples(X)
        return samples

    def for_columns(self, names: Sequence[Any] | None) -> Kernel:
        kernel = copy.copy(self)
        for name in self._parts:
            setattr(kernel, name, self._part(name).for_columns(names))
        return kernel


class Constant(Kernel):
    r"""The same value for every pair: what adding a number to a kernel adds.

    .. math:: k(\mathbf{x}, \mathbf{z}) = c

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    value : float
        The constant :math:`c`, which must not be negative.

    Examples
    --------
    >>> from svmlib.kernels import Linear
    >>> Linear() + 1
    Linear() + Constant(1)
    """

    def __init__(self, value: float = 1.0) -> None:
        self.value = value
        _check_weight("constant", value)

    def check_parameters(self) -> None:
        _check_weight("constant", self.value)

    def _gram(self, X: Samples) -> Gram:
        return ConstantGram(X.shape[0], self.value)

    def formula(self) -> str:
        return latex_number(self.value)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"Constant({self.value})"


class Sum(Composite):
    r"""``left + right``: both kernels' features, side by side.

    .. math:: k(\mathbf{x}, \mathbf{z}) = k_1(\mathbf{x}, \mathbf{z}) + k_2(\mathbf{x}, \mathbf{z})

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    left, right : Kernel
        The terms. A search reaches into them by names such as ``kernel__left__gamma``.

    Examples
    --------
    >>> from svmlib.kernels import RBF, Linear
    >>> (RBF() + Linear()).set_params(left__gamma=2)
    RBF(gamma=2) + Linear()
    """

    _parts = ("left", "right")
    _binding = _SUM

    def __init__(self, left: Kernel, right: Kernel) -> None:
        self.left, self.right = left, right

    def _gram(self, X: Samples) -> Gram:
        return SumOfGrams(self.left.gram(X), self.right.gram(X))

    def formula(self) -> str:
        return f"{self.left.formula()} + {self.right.formula()}"

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{self.left!r} + {_operand(self.right, _PRODUCT)}"


class Product(Composite):
    r"""``left * right``: every feature of one kernel times every feature of the other.

    .. math:: k(\mathbf{x}, \mathbf{z}) = k_1(\mathbf{x}, \mathbf{z}) \, k_2(\mathbf{x}, \mathbf{z})

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    left, right : Kernel
        The factors.

    Examples
    --------
    >>> from svmlib.kernels import Linear
    >>> (Linear() * (Linear() + 1))([[1, 2]], [[3, 4]])
    array([[132.]])
    """

    _parts = ("left", "right")
    _binding = _PRODUCT

    def __init__(self, left: Kernel, right: Kernel) -> None:
        self.left, self.right = left, right

    def _gram(self, X: Samples) -> Gram:
        return ProductOfGrams(_entrywise(self.left, X), _entrywise(self.right, X))

    def formula(self) -> str:
        return rf"{factor_formula(self.left)} \times {factor_formula(self.right)}"

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{_operand(self.left, _PRODUCT)} * {_operand(self.right, _POWER)}"


class Scaled(Composite):
    r"""``weight * kernel``. A negative weight is refused.

    .. math:: k(\mathbf{x}, \mathbf{z}) = a \, k_1(\mathbf{x}, \mathbf{z}), \qquad a \ge 0

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    kernel : Kernel
        What is scaled.
    weight : float
        The factor :math:`a`.

    Examples
    --------
    >>> from svmlib.kernels import RBF
    >>> (0.5 * RBF()).set_params(weight=3, kernel__gamma=2)
    3 * RBF(gamma=2)
    """

    _binding = _PRODUCT

    def __init__(self, kernel: Kernel, weight: float = 1.0) -> None:
        self.kernel, self.weight = kernel, weight
        _check_weight("weight", weight)

    def check_parameters(self) -> None:
        _check_weight("weight", self.weight)
        super().check_parameters()

    def _gram(self, X: Samples) -> Gram:
        return ScaledGram(self.kernel.gram(X), self.weight)

    def formula(self) -> str:
        factor = factor_formula(self.kernel)
        return latex_number(self.weight) + (r" \times " if factor[:1].isdigit() else r"\,") + factor

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{self.weight} * {_operand(self.kernel, _POWER)}"


class Power(Composite):
    r"""``kernel ** exponent``: a kernel multiplied by itself.

    .. math:: k(\mathbf{x}, \mathbf{z}) = k_1(\mathbf{x}, \mathbf{z})^p

    Derived in :ref:`chapter-kernels`.

    Parameters
    ----------
    kernel : Kernel
        The base.
    exponent : int
        The power :math:`p`, a whole number and not negative. Other powers need not be kernels.

    Examples
    --------
    >>> from svmlib.kernels import Linear
    >>> ((Linear() + 1) ** 2)([[1, 2]], [[3, 4]])
    array([[144.]])
    """

    _binding = _POWER

    def __init__(self, kernel: Kernel, exponent: int = 2) -> None:
        self.kernel, self.exponent = kernel, exponent
        self._check_exponent()

    def _check_exponent(self) -> None:
        if not (isinstance(self.exponent, Integral) and self.exponent >= 0):
            raise ValueError(
                f"The exponent must be an integer and not negative; got {self.exponent!r}. "
                "Other powers of a kernel need not be kernels."
            )

    def check_parameters(self) -> None:
        self._check_exponent()
        super().check_parameters()

    def _gram(self, X: Samples) -> Gram:
        if not self.exponent:
            return ConstantGram(X.shape[0], 1)
        return PowerOfGram(_entrywise(self.kernel, X), self.exponent)

    def formula(self) -> str:
        return rf"\left({self.kernel.formula()}\right)^{{{self.exponent}}}"

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{_operand(self.kernel, _ATOM)} ** {self.exponent}"
