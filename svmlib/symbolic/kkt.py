"""The Lagrangian and KKT conditions of a constrained problem, solved case by case."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from svmlib.symbolic.layout import Formula, typeset, typeset_problem
from svmlib.symbolic.rational_qp import minimise

MAX_CASES = 256
_EXACT = (sp.ZZ, sp.QQ)


@dataclass(frozen=True)
class Case:
    """What follows from one guess at the active inequalities. Made by :meth:`Problem.cases`.

    Derived in :ref:`chapter-lagrange`.

    Attributes
    ----------
    active : tuple of int
        The inequalities taken as equalities, counting from 1. The rest have multiplier zero.
    values : dict
        The variables and multipliers; empty if the equations have no real solution. One that the
        equations leave free stands for itself.
    objective : sympy expression or None
    condition : sympy boolean
        When this is a KKT point: true, false, or a condition on the symbols left in ``values``.
    verdict : str
        The same in words, with the reason for a failure.

    Examples
    --------
    >>> import sympy as sp
    >>> from svmlib.symbolic import Problem
    >>> u = sp.Symbol("u")
    >>> [case.verdict for case in Problem(u**2, [u], [u >= 1]).cases()]
    ['breaks inequality 1', 'KKT point']
    """

    active: tuple[int, ...]
    values: dict[sp.Symbol, sp.Expr]
    objective: sp.Expr | None
    condition: sp.Basic
    verdict: str

    def _repr_latex_(self) -> str:
        proviso = [] if self.condition in (sp.true, sp.false) else [("", "", self.condition)]
        verdict = ("", "", rf"\text{{{self.verdict}}}")
        return typeset(*self.values.items(), verdict, *proviso)._repr_latex_()


class Problem:
    r"""Minimise :math:`P` subject to :math:`g_i \le 0` and :math:`h_j = 0`, over the reals.

    .. math:: \mathcal{L} = P + \sum_i \alpha_i g_i + \sum_j \lambda_j h_j

    Derived in :ref:`chapter-lagrange`.

    Parameters
    ----------
    objective : sympy expression
    variables : sequence of sympy symbols
        Any other symbol is a parameter, taken to be in general position.
    constraints : sequence of sympy relations
        Written with ``<=``, ``>=`` or ``sympy.Eq``.

    Attributes
    ----------
    inequalities, equalities : dict
        Each multiplier, with its :math:`g_i` or :math:`h_j`.
    lagrangian : sympy expression
    stationarity : list
        The Lagrangian's derivative by each variable.

    Examples
    --------
    >>> import sympy as sp
    >>> from svmlib.symbolic import Problem
    >>> u, v = sp.symbols("u v")
    >>> Problem(u**2 + v**2, [u, v], [u + v >= 2]).solve()[0].values
    {u: 1, v: 1, alpha: 2}
    """

    def __init__(
        self, objective: sp.Expr, variables: Sequence[sp.Symbol], constraints: Sequence[sp.Rel] = ()
    ) -> None:
        self.objective = sp.sympify(objective, strict=True)
        self.variables, self.constraints = tuple(variables), tuple(constraints)
        if not self.variables or not all(isinstance(v, sp.Symbol) for v in self.variables):
            raise ValueError(f"The variables must be sympy symbols, not {variables}.")
        for constraint in self.constraints:
            if not isinstance(constraint, sp.LessThan | sp.GreaterThan | sp.Eq):
                raise ValueError(
                    f"A constraint is written with <=, >= or sympy.Eq, but got {constraint}. "
                    "Python's == and a symbol's assumptions can both turn one into True or False."
                )
        equalities, inequalities = sp.sift(self.constraints, lambda c: c.is_Equality, binary=True)
        self.inequalities = _with_multipliers("alpha", [c.lts - c.gts for c in inequalities])
        self.equalities = _with_multipliers("lambda", [c.lhs - c.rhs for c in equalities])
        priced = self.inequalities | self.equalities
        given = sp.Tuple(self.objective, *self.variables, *self.constraints).free_symbols
        if clash := {symbol.name for symbol in given} & {symbol.name for symbol in priced}:
            raise ValueError(f"{sorted(clash)} are the names of multipliers. Rename your symbols.")
        self.lagrangian = self.objective + sum(m * function for m, function in priced.items())
        self.stationarity = [self.lagrangian.diff(variable) for variable in self.variables]

    @property
    def conditions(self) -> Formula:
        """Stationarity, primal feasibility, dual feasibility and complementary slackness."""
        return typeset(
            *((derivative, 0) for derivative in self.stationarity),
            *((h, 0) for h in self.equalities.values()),
            *((g, r"\le", 0) for g in self.inequalities.values()),
            *((multiplier, r"\ge", 0) for multiplier in self.inequalities),
            *((multiplier * g, 0) for multiplier, g in self.inequalities.items()),
        )

    def cases(self) -> list[Case]:
        """Try every set of active inequalities. More than 256 sets (8 inequalities) are refused.

        The equations of each case go to :func:`sympy.solve`, which may miss roots of equations
        that are not polynomial, and may take long on polynomials of high degree.
        """
        count = len(self.inequalities)
        if 2**count > MAX_CASES:
            raise ValueError(
                f"{count} inequalities make 2^{count} cases, and the limit is {MAX_CASES}. "
                "For a support vector machine, use solve_exactly or SVC."
            )
        numbers = range(1, count + 1)
        guesses = (g for size in range(count + 1) for g in itertools.combinations(numbers, size))
        return [case for active in guesses for case in self._try(active)]

    def solve(self) -> list[Case]:
        """The KKT points, lowest objective first. If the problem is convex, each is a minimum."""
        passed = [case for case in self.cases() if case.condition != sp.false]
        distinct = {tuple(case.values.values()): case for case in reversed(passed)}
        points = list(reversed(distinct.values()))
        if all(sp.N(case.objective).is_number for case in points):
            points.sort(key=lambda case: sp.re(sp.N(case.objective)))
        return points

    def __repr__(self) -> str:
        return f"Problem({self.objective}, {list(self.variables)}, {list(self.constraints)})"

    def _repr_latex_(self) -> str:
        return typeset_problem(self.objective, self.constraints)._repr_latex_()

    def _try(self, active: tuple[int, ...]) -> list[Case]:
        guess = [
            g if number in active else multiplier
            for number, (multiplier, g) in enumerate(self.inequalities.items(), start=1)
        ]
        equations = [*self.stationarity, *self.equalities.values(), *guess]
        unknowns = [*self.variables, *self.inequalities, *self.equalities]
        cases = [self._judge(active, root, equations) for root in _real_roots(equations, unknowns)]
        return cases or [Case(active, {}, None, sp.false, "no solution")]

    def _judge(
        self, active: tuple[int, ...], values: dict[sp.Symbol, sp.Expr], equations: list[sp.Expr]
    ) -> Case:
        objective = sp.simplify(self.objective.xreplace(values))
        # sympy.solve passes over an equation that holds only parameters.
        needs = [sp.Eq(sp.simplify(equation.xreplace(values)), 0) for equation in equations]
        for number, (multiplier, g) in enumerate(self.inequalities.items(), start=1):
            if number in active:
                need, fault = values[multiplier] >= 0, f"multiplier {number} is negative"
            else:
                need, fault = sp.simplify(g.xreplace(values)) <= 0, f"breaks inequality {number}"
            if need == sp.false:
                return Case(active, values, objective, sp.false, fault)
            needs.append(need)
        condition = _reduce(sp.And(*needs))
        verdicts = {sp.true: "KKT point", sp.false: "conditions conflict"}
        return Case(active, values, objective, condition, verdicts.get(condition, "KKT point if"))


def _with_multipliers(letter: str, functions: list[sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
    suffixes = [""] if len(functions) == 1 else [f"_{p + 1}" for p in range(len(functions))]
    return {sp.Symbol(letter + s, real=True): f for s, f in zip(suffixes, functions, strict=True)}


def _real_roots(
    equations: list[sp.Expr], unknowns: list[sp.Symbol]
) -> list[dict[sp.Symbol, sp.Expr]]:
    real = {unknown: sp.Dummy(real=True) for unknown in unknowns}
    back = {dummy: unknown for unknown, dummy in real.items()}
    system = [equation.xreplace(real) for equation in equations if equation != 0]
    roots = sp.solve(system, list(back), dict=True, rational=True) if system else [{}]
    return [
        {unknown: root.get(dummy, dummy).xreplace(back) for unknown, dummy in real.items()}
        for root in roots
        # Radicals can hide from sympy that a root is complex.
        if not any(v.is_number and abs(sp.im(v.n(30))) > 1e-20 for v in root.values())
    ]


def _reduce(condition: sp.Basic) -> sp.Basic:
    """Simplify a condition on one symbol, and find out if linear ones on several conflict."""
    symbols = sorted(condition.free_symbols, key=str)
    parts = sp.And.make_args(condition)
    if not symbols or not all((p.lhs - p.rhs).is_polynomial(*symbols) for p in parts):
        return condition
    if len(symbols) == 1:
        allowed = sp.Intersection(*(part.as_set() for part in parts))
        relation = allowed.as_relational(symbols[0])
        tidy = {r: sp.true if r.has(sp.oo, -sp.oo) else r.canonical for r in relation.atoms(sp.Rel)}
        return relation.xreplace(tidy)
    linear = [p.gts - p.lts for p in parts if not p.is_Equality]
    linear = [
        f for f in linear if (poly := sp.Poly(f, *symbols)).is_linear and poly.domain in _EXACT
    ]
    if not linear:
        return condition
    A, lower = sp.linear_eq_to_matrix(linear, symbols)
    size = 2 * len(symbols)
    point = minimise(sp.zeros(size), sp.zeros(size, 1), A.row_join(-A), lower)
    return sp.false if point is None else condition
