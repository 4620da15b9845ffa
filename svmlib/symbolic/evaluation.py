"""An expression with sums over n points, written out for given points."""

import functools
import itertools
import operator
from typing import Any

import numpy as np
import sympy as sp

from svmlib.symbolic.symbols import Dot, Vector


def evaluate(expression: sp.Expr, X: Any, y: Any, **values: Any) -> sp.Expr:
    """Write out an expression for given points. What is given no value stays a symbol.

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    expression : sympy expression
    X : array-like of shape (n, d)
    y : array-like of shape (n,)
        Labels ±1, or the targets of a regression.
    **values
        Numbers or arrays by the name of their symbol: ``alpha=[...]``, ``w=[...]``, ``C=1``.
        An index that is not summed over is given in the same way, counting from 1: ``i=2``.

    Returns
    -------
    sympy expression, or a sympy column for a vector. Exact input gives an exact result.

    Examples
    --------
    >>> from svmlib.symbolic import evaluate, hard_margin_dual
    >>> evaluate(hard_margin_dual().w, [[3], [1]], [1, -1])
    Matrix([[3*alpha[1] - alpha[2]]])
    """
    arrays = {name: np.asarray(v, dtype=object) for name, v in {**values, "x": X, "y": y}.items()}
    if arrays["x"].ndim != 2:
        raise ValueError(f"X must have one row for each point, but has shape {arrays['x'].shape}.")
    points, features = arrays["x"].shape
    for name in {base.name for base in expression.atoms(sp.IndexedBase)} & set(arrays):
        if arrays[name].shape[:1] != (points,):
            raise ValueError(f"{name} must have one entry for each of the {points} points.")
    arrays["n"] = np.asarray(points)

    def walk(part: sp.Basic, at: dict[sp.Symbol, int]) -> Any:
        if isinstance(part, sp.Sum):
            places = itertools.product(range(1, points + 1), repeat=len(part.limits))
            every = (at | dict(zip(part.variables, place, strict=True)) for place in places)
            return functools.reduce(operator.add, (walk(part.function, here) for here in every))
        if isinstance(part, sp.Indexed):
            place = tuple(walk(index, at) for index in part.indices)
            if part.base.name not in arrays:
                return part.base[place]
            if not all(index.is_Integer and 1 <= index <= points for index in place):
                raise ValueError(f"{part} needs a value from 1 to {points} for its index.")
            return _to_sympy(arrays[part.base.name][tuple(index - 1 for index in place)])
        if part in at:
            return sp.Integer(at[part])
        if isinstance(part, sp.Symbol) and part.name in arrays:
            return _to_sympy(arrays[part.name])
        if isinstance(part, Vector):
            return sp.Matrix(sp.symbols(f"{part.name}_1:{features + 1}", real=True))
        arguments = [walk(argument, at) for argument in part.args]
        if isinstance(part, Dot):
            return arguments[0].dot(arguments[1])
        if part.is_Add or part.is_Mul:
            return functools.reduce(operator.add if part.is_Add else operator.mul, arguments)
        return part.func(*arguments) if arguments else part

    return walk(expression, {})


def _to_sympy(value: Any) -> Any:
    array = np.asarray(value, dtype=object)
    return sp.Matrix(array.ravel().tolist()) if array.ndim else sp.sympify(array.item())
