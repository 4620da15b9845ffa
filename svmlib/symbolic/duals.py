"""The three machines' primal problems, each handed to :func:`derive_dual`."""

import sympy as sp

from svmlib.symbolic.derivation import Derivation, derive_dual
from svmlib.symbolic.sums import total
from svmlib.symbolic.symbols import (
    C,
    Dot,
    alpha,
    alpha_star,
    b,
    epsilon,
    i,
    mu,
    mu_star,
    w,
    x,
    xi,
    xi_star,
    y,
)


def hard_margin_dual() -> Derivation:
    r"""Derive the dual of the hard-margin machine.

    .. math:: \min \tfrac12 \lVert\mathbf{w}\rVert^2 \quad\text{subject to}\quad
        y_i(\mathbf{w}\cdot\mathbf{x}_i + b) \ge 1

    Derived in :ref:`chapter-dual`.

    Examples
    --------
    >>> from svmlib.symbolic import hard_margin_dual
    >>> hard_margin_dual().constraints
    (alpha[i] >= 0, Eq(Sum(alpha[i]*y[i], (i, 1, n)), 0))
    """
    return derive_dual(Dot(w, w) / 2, {alpha[i]: sp.Ge(y[i] * (Dot(w, x[i]) + b), 1)}, [w, b])


def soft_margin_dual() -> Derivation:
    r"""Derive the dual of the soft-margin machine.

    .. math:: \min \tfrac12 \lVert\mathbf{w}\rVert^2 + C\sum_i \xi_i \quad\text{subject to}\quad
        y_i(\mathbf{w}\cdot\mathbf{x}_i + b) \ge 1 - \xi_i, \quad \xi_i \ge 0

    Derived in :ref:`chapter-soft-margin`.

    Examples
    --------
    >>> from svmlib.symbolic import soft_margin_dual
    >>> soft_margin_dual().constraints[:2]
    (alpha[i] >= 0, alpha[i] <= C)
    """
    constraints = {alpha[i]: sp.Ge(y[i] * (Dot(w, x[i]) + b), 1 - xi[i]), mu[i]: sp.Ge(xi[i], 0)}
    return derive_dual(Dot(w, w) / 2 + C * total(xi[i]), constraints, [w, b, xi[i]])


def svr_dual() -> Derivation:
    r"""Derive the dual of ε-insensitive regression. Stars belong to points below the tube.

    .. math:: \min \tfrac12 \lVert\mathbf{w}\rVert^2 + C\sum_i (\xi_i + \xi_i^*)
        \quad\text{subject to}\quad
        -\epsilon - \xi_i^* \le y_i - f(\mathbf{x}_i) \le \epsilon + \xi_i,
        \quad \xi_i, \xi_i^* \ge 0

    Derived in :ref:`chapter-regression`.

    Examples
    --------
    >>> from svmlib.symbolic import svr_dual
    >>> svr_dual().w
    Sum((alpha[i] - alpha_star[i])*x[i], (i, 1, n))
    """
    residual = y[i] - Dot(w, x[i]) - b
    constraints = {
        alpha[i]: sp.Le(residual, epsilon + xi[i]),
        alpha_star[i]: sp.Le(-residual, epsilon + xi_star[i]),
        mu[i]: sp.Ge(xi[i], 0),
        mu_star[i]: sp.Ge(xi_star[i], 0),
    }
    objective = Dot(w, w) / 2 + C * total(xi[i] + xi_star[i])
    return derive_dual(objective, constraints, [w, b, xi[i], xi_star[i]])
