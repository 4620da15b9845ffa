"""Comparisons that show both sides, and fail the page if they do not hold."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from svmlib.show.rendering import has_symbols, show_rows


def equal(sides: Mapping[str, Any], *, tol: float = 1e-6) -> None:
    """Show the sides of an equation, and raise ``AssertionError`` if they differ.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    sides : dict
        Two or more labelled values. Arrays must have one shape, though a single number stands for
        an array full of it. Expressions with symbols must differ by exactly zero.
    tol : float
        The difference allowed, relative to the values where they exceed 1.

    Examples
    --------
    >>> import numpy as np
    >>> from svmlib.show import equal
    >>> equal({"measured": 0.5**0.5, "formula": 2 / np.hypot(-2, 2)})
    measured  0.707107
    formula   0.707107
    ✓ equal to within 2e-16
    """
    first, *others = _sides(sides)
    worst = 0.0
    for other in others:
        if has_symbols(first) or has_symbols(other):
            agree = _identical(first, other)
        else:
            a, b = _arrays(first, other)
            agree = np.allclose(a, b, rtol=tol, atol=tol)
            differ = a != b
            worst = max(worst, np.abs(a[differ] - b[differ]).max(initial=0))
        if not agree:
            raise AssertionError(f"These should be equal, to within {tol:g}:\n{_dump(sides)}")
    show_rows(sides.items(), verdict=f"equal to within {_round_up(worst)}" if worst else "equal")


def ordered(sides: Mapping[str, Any], *, tol: float = 1e-9) -> None:
    """Show a chain :math:`a \\le b \\le \\dots`, and raise ``AssertionError`` if it is broken.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    sides : dict
        Two or more labelled values, smallest first. Arrays are compared entry by entry.
    tol : float
        The excess allowed, relative to the values where they exceed 1. Zero allows none, and a
        negative number demands a strict inequality.

    Examples
    --------
    >>> from svmlib.show import ordered
    >>> ordered({"dual": 3.5, "primal": 4})
    dual    3.5
    primal  4
    ✓ each is at most the next
    """
    for low, high in itertools.pairwise(_sides(sides)):
        a, b = _arrays(low, high)
        scale = np.maximum(1, np.abs(np.nan_to_num(b, posinf=0, neginf=0)))
        if not np.all(a <= b + tol * scale):
            raise AssertionError(f"Each should be at most the next:\n{_dump(sides)}")
    show_rows(sides.items(), verdict="each is at most the next")


def _sides(sides: Mapping[str, Any]) -> list[Any]:
    if not isinstance(sides, Mapping) or len(sides) < 2:
        raise ValueError("A comparison needs a dict of two or more values, with different labels.")
    return list(sides.values())


def _arrays(first: Any, second: Any) -> Sequence[np.ndarray]:
    a, b = (np.squeeze(np.asarray(side, dtype=float)) for side in (first, second))
    if (a.ndim and b.ndim and a.shape != b.shape) or not (a.size and b.size):
        raise AssertionError(f"Values of shapes {a.shape} and {b.shape} cannot be compared.")
    return np.broadcast_arrays(a, b)


def _identical(first: Any, second: Any) -> bool:
    import sympy

    a, b = (np.squeeze(np.array(side, dtype=object)) for side in (first, second))
    if a.ndim and b.ndim and a.shape != b.shape:
        return False
    return all(p == q or sympy.simplify(p - q) == 0 for p, q in np.broadcast(a, b))


def _round_up(error: float) -> str:
    unit = 10 ** np.floor(np.log10(error))
    return f"{np.ceil(error / unit) * unit:.1g}".replace("e-0", "e-")


def _dump(sides: Mapping[str, Any]) -> str:
    return "\n".join(f"  {label}: {value}" for label, value in sides.items())
