"""Every solution of a small support vector machine, in rational numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from svmlib.symbolic.layout import Formula, typeset
from svmlib.symbolic.rational_qp import minimise
from svmlib.symbolic.symbols import t

MAX_POINTS = 20


@dataclass(frozen=True)
class ExactSVM:
    """All the optimal solutions of one problem, made by :func:`solve_exactly`.

    Derived in :ref:`chapter-dual`.

    Attributes
    ----------
    alpha : tuple
        The multipliers. Where they are not unique, they are linear in the ``parameters``.
    parameters : dict
        Each free parameter, with the interval that it ranges over. Several parameters are also
        bound together by 0 ≤ α ≤ C.
    w : tuple or None
        The weights, which are always unique; None with a kernel.
    b_interval : sympy set
        Every optimal intercept: one number, or an interval.
    b : rational
        The middle of ``b_interval``.
    margins, slack : tuple
        y f(x) and ξ for each point, at that ``b``.
    value : rational
        The optimum, of the primal and of the dual alike.

    Examples
    --------
    >>> from svmlib.symbolic import solve_exactly
    >>> solve_exactly([[1], [-1]], [1, -1], C=0.25).b_interval
    Interval(-1/2, 1/2)
    """

    alpha: tuple[sp.Expr, ...]
    parameters: dict[sp.Symbol, sp.Interval]
    w: tuple[sp.Rational, ...] | None
    b_interval: sp.Set
    b: sp.Rational
    margins: tuple[sp.Rational, ...]
    slack: tuple[sp.Rational, ...]
    value: sp.Rational

    @property
    def formula(self) -> Formula:
        """The solution, typeset."""
        return typeset(
            (r"\boldsymbol{\alpha}", self.alpha),
            *((parameter, r"\in", interval) for parameter, interval in self.parameters.items()),
            *([] if self.w is None else [(r"\mathbf{w}", self.w)]),
            ("b", r"\in", self.b_interval) if self.b_interval.measure else ("b", self.b),
        )

    def _repr_latex_(self) -> str:
        return self.formula._repr_latex_()


def solve_exactly(
    X: Any,
    y: Any,
    C: Any = math.inf,
    kernel: Callable[[sp.Matrix, sp.Matrix], Any] | None = None,
) -> ExactSVM:
    r"""Solve a support vector machine of at most 20 points with no rounding.

    .. math:: \max_{\boldsymbol{\alpha}} \sum_i \alpha_i - \tfrac12 \sum_i \sum_j
        \alpha_i \alpha_j y_i y_j K_{ij}, \quad 0 \le \alpha_i \le C, \quad \sum_i \alpha_i y_i = 0

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    X : array-like of shape (n, d)
        Integers, fractions or floats. A float means the decimal that it prints as: 0.1 is 1/10.
    y : array-like of shape (n,)
        Two classes. The greater is the positive one, as in :class:`~svmlib.SVC`.
    C : number or array-like of shape (n,)
        The price of slack, for all points or for each. The default is the hard margin.
    kernel : callable, optional
        Takes two sympy columns and returns a rational: ``lambda x, z: (x.dot(z) + 1) ** 2``.

    Examples
    --------
    >>> from svmlib.symbolic import solve_exactly
    >>> X, y = [[1, 1], [2, 2], [2, 1], [3, 2]], [1, 1, -1, -1]
    >>> solution = solve_exactly(X, y)
    >>> solution.alpha, solution.parameters
    ((2 - t, t + 2, 4 - t, t), {t: Interval(0, 2)})
    >>> solution.w, solution.b
    ((-2, 2), 1)
    """
    points, signs, caps = _read_problem(X, y, C)
    Y = sp.diag(*signs)
    Q = Y * _gram(points, kernel) * Y
    ones = sp.ones(len(signs), 1)
    alpha = minimise(Q, -ones, *_constraints(signs.T, sp.zeros(1, 1), caps))
    if alpha is None:
        raise ValueError("The classes are not separable, so there is no hard margin. Give a C.")

    # Point i is on its margin when b is at its level; α_i says on which side b has to stay.
    levels = Y * (ones - Q * alpha)
    floors: list[sp.Rational] = []
    ceilings: list[sp.Rational] = []
    for level, sign, multiplier, cap in zip(levels, signs, alpha, caps, strict=True):
        if multiplier < cap:
            (floors if sign > 0 else ceilings).append(level)
        if multiplier > 0:
            (ceilings if sign > 0 else floors).append(level)
    b = (max(floors) + min(ceilings)) / 2
    margins = tuple(Q * alpha + b * signs)
    family, parameters = _all_multipliers(alpha, Q.col_join(signs.T), margins, caps)
    return ExactSVM(
        alpha=family,
        parameters=parameters,
        w=None if kernel else tuple(points.T * Y * alpha),
        b_interval=sp.Interval(max(floors), min(ceilings)),
        b=b,
        margins=margins,
        slack=tuple(sp.Max(0, 1 - margin) for margin in margins),
        value=sum(alpha) - alpha.dot(Q * alpha) / 2,
    )


def _all_multipliers(
    alpha: sp.Matrix, invariants: sp.Matrix, margins: tuple[sp.Rational, ...], caps: list[sp.Expr]
) -> tuple[tuple[sp.Expr, ...], dict[sp.Symbol, sp.Interval]]:
    """Every optimum differs from this one only on the margin, and keeps Qα and y·α."""
    on_margin = [index for index, margin in enumerate(margins) if margin == 1]
    equations, pivots = invariants[:, on_margin].rref()
    if len(pivots) == len(on_margin):
        return tuple(alpha), {}
    equations = equations[: len(pivots), :]
    A, lower = _constraints(
        equations, equations * alpha[on_margin, :], [caps[index] for index in on_margin]
    )
    # The box can pin a multiplier that the equations leave free, so find the range of each.
    size = len(on_margin)
    ranges = {}
    for place, index in enumerate(on_margin):
        ends = [minimise(sp.zeros(size), s * sp.eye(size)[:, place], A, lower) for s in (1, -1)]
        ranges[index] = sp.Interval(*(sp.oo if end is None else end[place] for end in ends))
    moving = [index for index in on_margin if ranges[index].measure]
    directions = invariants[:, moving].nullspace() if moving else []
    count = len(directions)
    names = (t,) if count == 1 else sp.symbols(f"t_1:{count + 1}", real=True)
    family, parameters = list(alpha), {}
    for name, direction in zip(names, directions, strict=True):
        # Each direction ends in a 1 that no other shares: that multiplier is the parameter.
        own = max(index for index, entry in zip(moving, direction, strict=True) if entry)
        parameters[name] = ranges[own]
        for index, entry in zip(moving, direction, strict=True):
            family[index] += entry * (name - alpha[own])
    return tuple(family), parameters


def _constraints(E: sp.Matrix, e: sp.Matrix, caps: list[sp.Expr]) -> tuple[sp.Matrix, sp.Matrix]:
    """Eα = e and α ≤ caps, as Aα ≥ lower."""
    capped = [index for index, cap in enumerate(caps) if cap.is_finite]
    A = sp.Matrix.vstack(E, -E, -sp.eye(len(caps))[capped, :])
    return A, sp.Matrix([*e, *-e, *(-caps[index] for index in capped)])


def _read_problem(X: Any, y: Any, C: Any) -> tuple[sp.Matrix, sp.Matrix, list[sp.Expr]]:
    X, y = np.asarray(X), np.asarray(y)
    if X.ndim != 2 or y.shape != X.shape[:1]:
        raise ValueError(f"X needs shape (n, d) and y shape (n,), not {X.shape} and {y.shape}.")
    if len(X) > MAX_POINTS:
        raise ValueError(f"At most {MAX_POINTS} points are solved exactly, not {len(X)}. Use SVC.")
    classes = np.unique(y)
    if len(classes) != 2 or np.any(classes != classes):
        raise ValueError(f"y must hold two classes, but holds {classes.tolist()}.")
    if np.shape(C) not in ((), y.shape):
        raise ValueError(f"C must be one number or one for each point, not of shape {np.shape(C)}.")
    caps = [sp.oo if c == math.inf else _rational(c, "C") for c in np.broadcast_to(C, y.shape)]
    if min(caps) <= 0:
        raise ValueError(f"C must be positive, not {min(caps)}.")
    points = sp.Matrix(*X.shape, [_rational(value, "X") for value in X.flat])
    return points, sp.Matrix([1 if label == classes[1] else -1 for label in y]), caps


def _gram(points: sp.Matrix, kernel: Callable[[sp.Matrix, sp.Matrix], Any] | None) -> sp.Matrix:
    if kernel is None:
        return points * points.T
    columns = [points[index, :].T for index in range(points.rows)]
    K = sp.Matrix([[_rational(kernel(x, z), "The kernel") for z in columns] for x in columns])
    # No eigenvalue is negative exactly when det(λI + K) has no negative coefficient.
    if not K.is_symmetric() or min((-K).charpoly().all_coeffs()) < 0:
        raise ValueError("The kernel's Gram matrix is not symmetric and positive semidefinite.")
    return K


def _rational(value: Any, source: str) -> sp.Rational:
    try:
        return sp.Rational(str(value))
    except (TypeError, ValueError):
        raise ValueError(f"{source} must give finite rational numbers, not {value}.") from None
