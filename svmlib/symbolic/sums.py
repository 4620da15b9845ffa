"""Algebra and calculus on sums over a symbolic number of points.

sympy does not know that two sums are equal when only the names of their indices differ. So we
multiply everything out into terms under their summation signs, and name the indices in one way.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator

import sympy as sp

from svmlib.symbolic.symbols import Dot, i, is_vector, j, k, n

# A product, and the indices that it is summed over.
Term = tuple[sp.Expr, tuple[sp.Symbol, ...]]


def total(summand: sp.Expr, *indices: sp.Symbol) -> sp.Expr:
    r"""The sum over all the points, :math:`\sum_{i=1}^n`.

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    summand : sympy expression
    *indices : sympy symbols
        The indices to sum over; ``i`` if none is given.

    Examples
    --------
    >>> from svmlib.symbolic import total
    >>> from svmlib.symbolic.symbols import alpha, i
    >>> total(alpha[i])
    Sum(alpha[i], (i, 1, n))
    """
    return sp.Sum(summand, *((index, 1, n) for index in reversed(indices or (i,))))


def expand_sums(expression: sp.Expr) -> sp.Expr:
    """Multiply out sums and inner products, and collect the terms that are alike.

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    expression : sympy expression
        A polynomial in sums made by :func:`total` and products made by :class:`Dot`.

    Examples
    --------
    >>> from svmlib.symbolic import expand_sums, total
    >>> from svmlib.symbolic.symbols import alpha, b, i, j
    >>> expand_sums(total(alpha[i] * (b + 1)) - total(alpha[j], j))
    b*Sum(alpha[i], (i, 1, n))
    """
    return sp.Add(*(_assemble(*next(_namings(term))) for term in _terms(expression)))


def factor_sums(expression: sp.Expr, families: Collection[sp.IndexedBase]) -> sp.Expr:
    """Join the sums that differ only in their factors from these families, and factorise."""
    groups: dict[Term, sp.Expr] = defaultdict(int)
    for term in _terms(expression):
        # Averaging over the namings makes a double sum symmetric, so that it can factorise.
        namings = list(_namings(term))
        for product, indices in namings:
            number, product = product.as_coeff_Mul()
            rest, ours = product.as_independent(*families, as_Add=False)
            groups[rest, indices] += number * ours / len(namings)
    return sp.Add(
        *(_assemble(sp.factor(ours) * rest, indices) for (rest, indices), ours in groups.items())
    )


def differentiate(expression: sp.Expr, variable: sp.Expr) -> sp.Expr:
    """The derivative of an expression with sums; for a vector, the gradient.

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    expression : sympy expression
        As for :func:`expand_sums`.
    variable : sympy expression
        A scalar such as ``b``, a vector such as ``w``, or one of a family such as ``xi[i]``.

    Examples
    --------
    >>> from svmlib.symbolic import differentiate, total
    >>> from svmlib.symbolic.symbols import C, i, xi
    >>> differentiate(C * total(xi[i] ** 2), xi[i])
    2*C*xi[i]
    """
    derivative = sp.S.Zero
    for product, indices in _terms(expression):
        for part in sp.Add.make_args(product.diff(variable)):
            # ∂ξ_j/∂ξ_i is 1 where j = i and 0 elsewhere, which picks one term from the sum.
            deltas = part.atoms(sp.KroneckerDelta)
            picked = {a: variable.indices[0] for d in deltas for a in d.args if a in indices}
            left = tuple(index for index in indices if index not in picked)
            derivative += _assemble(part.xreplace(picked), left)
    return expand_sums(derivative)


def _terms(expression: sp.Expr) -> list[Term]:
    """Multiply out. Every summation sign gets an index of its own, so that none can clash."""
    if expression.is_Add:
        return [term for part in expression.args for term in _terms(part)]
    if isinstance(expression, sp.Sum):
        if any(limit[1:] != (1, n) for limit in expression.limits):
            raise ValueError(f"Every sum must run from 1 to n, but got {expression}.")
        fresh = {index: sp.Dummy(integer=True) for index in expression.variables}
        inside = _terms(expression.function)
        return [(product.xreplace(fresh), (*fresh.values(), *more)) for product, more in inside]
    if expression.is_Mul or isinstance(expression, Dot):
        factors, join = expression.args, sp.Mul if expression.is_Mul else _inner_product
    elif expression.is_Pow and expression.exp.is_Integer and expression.exp > 1:
        factors, join = [expression.base] * int(expression.exp), sp.Mul
    else:
        return [(expression, ())]
    return [
        (join(*(product for product, _ in choice)), sum((indices for _, indices in choice), ()))
        for choice in itertools.product(*map(_terms, factors))
    ]


def _inner_product(*sides: sp.Expr) -> sp.Expr:
    """(a u)·(c v) = a c (u·v)."""
    vectors, scalars = sp.sift(
        [factor for side in sides for factor in sp.Mul.make_args(side)], is_vector, binary=True
    )
    if 0 in scalars:
        return sp.S.Zero
    if len(vectors) != 2:
        raise ValueError(f"Dot needs one vector on each side, but got {sides}.")
    return sp.Mul(*scalars) * Dot(*vectors)


def _namings(term: Term) -> Iterator[Term]:
    """The term under each way of calling its indices i, j, k, in a fixed order."""
    product, indices = term
    names = tuple(name for name in (i, j, k) if not product.has(name))[: len(indices)]
    if len(names) < len(indices):
        raise ValueError("A term may have at most three indices.")
    renamings = (dict(zip(order, names, strict=True)) for order in itertools.permutations(indices))
    products = sorted(map(product.xreplace, renamings), key=sp.default_sort_key)
    return ((renamed, names) for renamed in products)


def _looks_negative(factor: sp.Expr) -> bool:
    """Whether the first term in alphabetical order has a minus sign."""
    terms = (term.as_coeff_Mul() for term in sp.Add.make_args(factor))
    return bool(min(terms, key=lambda term: sorted(map(str, term[1].atoms(sp.Symbol))))[0] < 0)


def _assemble(product: sp.Expr, indices: tuple[sp.Symbol, ...]) -> sp.Expr:
    """Put a term back under its summation signs, with its constants outside."""
    if not indices or product == 0:
        return product
    constant, summand = product.as_independent(*indices, as_Add=False)
    flipped, kept = sp.sift(sp.Mul.make_args(summand), _looks_negative, binary=True)
    constant, summand = constant * (-1) ** len(flipped), sp.Mul(*kept, *(-f for f in flipped))
    idle = [index for index in indices if not summand.has(index)]
    used = [index for index in indices if summand.has(index)]
    return constant * n ** len(idle) * (total(summand, *used) if used else summand)
