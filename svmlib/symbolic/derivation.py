"""From any primal problem of an SVM's shape to its dual, for any number of points and features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from svmlib.symbolic.layout import Formula, typeset, typeset_problem
from svmlib.symbolic.printing import latex
from svmlib.symbolic.sums import differentiate, expand_sums, factor_sums, total
from svmlib.symbolic.symbols import i, j, w

_L = r"\mathcal{L}"


@dataclass(frozen=True, repr=False)
class Derivation:
    """The way from a primal problem to its dual, made by :func:`derive_dual`.

    Derived in :ref:`chapter-dual`.

    Attributes
    ----------
    objective, lagrangian : sympy expression
    derivatives : dict
        The derivative of the Lagrangian by each primal variable.
    w : sympy expression
        The weights in terms of the multipliers.
    dual : sympy expression
        The function to maximise.
    constraints : tuple of sympy relations
        The dual's constraints. Those that mention ``i`` hold for every point.
    steps : dict of Formula
        Each step, ready to display: ``"primal"``, ``"lagrangian"``, ``"expanded"``,
        ``"derivatives"``, ``"stationarity"``, ``"reduced"`` (only ``w`` is left),
        ``"substituted"``, ``"multiplied"``, ``"dual"``, ``"constraints"`` and ``"slackness"``.

    Examples
    --------
    >>> from svmlib.symbolic import soft_margin_dual
    >>> from svmlib.symbolic.symbols import i, xi
    >>> soft_margin_dual().derivatives[xi[i]]
    C - alpha[i] - mu[i]
    """

    objective: sp.Expr
    lagrangian: sp.Expr
    derivatives: dict[sp.Expr, sp.Expr]
    w: sp.Expr
    dual: sp.Expr
    constraints: tuple[sp.Rel, ...]
    steps: dict[str, Formula]

    def __repr__(self) -> str:
        return f"maximise {self.dual} subject to {self.constraints}"

    def _repr_latex_(self) -> str:
        conditions = (("", "", constraint) for constraint in self.constraints)
        return typeset(("D", self.dual), *conditions)._repr_latex_()


def derive_dual(
    objective: sp.Expr, constraints: Mapping[sp.Indexed, sp.Rel], variables: Sequence[sp.Expr]
) -> Derivation:
    r"""Form a Lagrangian, set its derivatives to zero, substitute and simplify.

    .. math:: D(\boldsymbol{\alpha}) = \min_{\mathbf{w}, b, \boldsymbol{\xi}} \mathcal{L}

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    objective : sympy expression
        The convex quadratic to minimise. It includes a multiple of ``Dot(w, w)``, and has no
        product of two different variables.
    constraints : dict
        Each multiplier, such as ``alpha[i]``, with the linear inequality that it enforces at
        every point.
    variables : sequence
        The primal variables: ``w``, scalars such as ``b``, and families such as ``xi[i]``.

    Examples
    --------
    A machine with no intercept has no equality in its dual.

    >>> from svmlib.symbolic import Dot, derive_dual
    >>> from svmlib.symbolic.symbols import alpha, i, w, x, y
    >>> constraints = {alpha[i]: y[i] * Dot(w, x[i]) >= 1}
    >>> derive_dual(Dot(w, w) / 2, constraints, [w]).constraints
    (alpha[i] >= 0,)
    """
    if not all(isinstance(c, sp.GreaterThan | sp.LessThan) for c in constraints.values()):
        raise ValueError("Each constraint must be an inequality written with <= or >=.")
    surplus = {multiplier: c.gts - c.lts for multiplier, c in constraints.items()}
    lagrangian = objective - sum(total(multiplier * s) for multiplier, s in surplus.items())
    expanded = expand_sums(lagrangian)
    derivatives = {variable: differentiate(lagrangian, variable) for variable in variables}
    _require_separate_quadratics(derivatives)

    multipliers = [multiplier.base for multiplier in constraints]
    weights = factor_sums(_root(derivatives[w], w), multipliers)
    stationarity = [sp.Eq(w, weights, evaluate=False)]
    signs = {multiplier: sp.Ge(multiplier, 0) for multiplier in constraints}
    equalities = []
    reduced = expanded
    for variable, derivative in derivatives.items():
        if variable == w:
            continue
        unknown = variable
        if isinstance(variable, sp.Indexed) and not _mentions(derivative, variable):
            # The variable is gone from its own equation, which ties the multipliers together.
            unknown = [m for m in constraints if derivative.has(m)][-1]
            if _mentions(weights, unknown):
                raise ValueError(f"{variable} needs a constraint of its own, listed last.")
        if _mentions(derivative, unknown):
            value = _root(derivative, unknown)
            stationarity.append(sp.Eq(unknown, value, evaluate=False))
            reduced = expand_sums(_substitute(reduced, unknown, value))
            if unknown in signs:
                # An eliminated multiplier leaves its sign behind, as a bound on the others.
                bound, others = value.as_independent(*constraints, as_Add=True)
                signs[unknown] = sp.Le(-others, bound)
        else:
            _, balance = factor_sums(derivative, multipliers).as_coeff_Mul()
            equalities.append(sp.Eq(balance, 0, evaluate=False))
            stationarity.append(equalities[-1])
            reduced = expand_sums(reduced - variable * derivative)

    reduced = factor_sums(reduced, multipliers)
    substituted = [
        term.xreplace({w: weights.xreplace({i: j})}) for term in sp.Add.make_args(reduced)
    ]
    multiplied = [factor_sums(term, multipliers) for term in substituted]
    dual = factor_sums(sp.Add(*multiplied), multipliers)
    feasible = (*signs.values(), *equalities)
    steps = {
        "primal": typeset_problem(objective, constraints.values()),
        "lagrangian": typeset((_L, lagrangian)),
        "expanded": typeset((_L, expanded)),
        "derivatives": typeset(
            *(
                (rf"\frac{{\partial {_L}}}{{\partial {latex(v)}}}", d)
                for v, d in derivatives.items()
            )
        ),
        "stationarity": typeset(*stationarity),
        "reduced": typeset((_L, reduced)),
        "substituted": typeset(("D", sp.Add(*substituted, evaluate=False))),
        "multiplied": typeset(("D", sp.Add(*multiplied, evaluate=False))),
        "dual": typeset(("D", dual)),
        "constraints": typeset(*feasible),
        "slackness": typeset(*((multiplier * s, 0) for multiplier, s in surplus.items())),
    }
    return Derivation(objective, lagrangian, derivatives, weights, dual, feasible, steps)


def _require_separate_quadratics(derivatives: dict[sp.Expr, sp.Expr]) -> None:
    """Stationarity gives the minimum, one variable at a time, only for such a Lagrangian."""
    if w not in derivatives or not derivatives[w].has(w):
        raise ValueError("w must be a variable, and the objective must include Dot(w, w).")
    for variable, derivative in derivatives.items():
        curvature = derivative.coeff(variable)
        rest = (curvature, derivative - curvature * variable)
        if curvature.is_negative or any(_mentions(part, v) for part in rest for v in derivatives):
            raise ValueError(
                f"The Lagrangian must be linear or a convex quadratic in {variable}, with no "
                f"product of two variables, but its derivative is {derivative}."
            )
        if curvature == 0 and not derivative.has(sp.Indexed):
            raise ValueError(f"{variable} must appear in a constraint.")


def _mentions(expression: sp.Expr, variable: sp.Expr) -> bool:
    return expression.has(variable.base if isinstance(variable, sp.Indexed) else variable)


def _root(linear: sp.Expr, unknown: sp.Expr) -> sp.Expr:
    slope = linear.coeff(unknown)
    return expand_sums((slope * unknown - linear) / slope)


def _substitute(expression: sp.Expr, unknown: sp.Expr, value: sp.Expr) -> sp.Expr:
    """Replace a variable, or every member of its family whatever its index."""
    if not isinstance(unknown, sp.Indexed):
        return expression.xreplace({unknown: value})
    members = (entry for entry in expression.atoms(sp.Indexed) if entry.base == unknown.base)
    return expression.xreplace({entry: value.subs(i, entry.indices[0]) for entry in members})
