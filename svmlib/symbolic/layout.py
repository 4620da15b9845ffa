"""Formulas as aligned lines that fit a narrow column."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from svmlib.symbolic.printing import latex, latex_terms

# About what a phone shows, in widths of one letter.
COLUMN_WIDTH = 33


@dataclass(frozen=True, repr=False)
class Formula:
    """Aligned lines of mathematics, made by :func:`typeset`. ``+`` stacks two formulas.

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    lines : tuple of str
        LaTeX, each with one ``&`` where the lines align.

    Examples
    --------
    >>> from svmlib.symbolic import typeset
    >>> (typeset(("a", 1)) + typeset(("b", 2))).lines
    ('a &= 1', 'b &= 2')
    """

    lines: tuple[str, ...]

    @property
    def latex(self) -> str:
        """An ``aligned`` environment, without dollar signs."""
        return "\\begin{aligned}\n" + " \\\\[0.3em]\n".join(self.lines) + "\n\\end{aligned}"

    def __add__(self, other: "Formula") -> "Formula":
        return Formula(self.lines + other.lines)

    def __repr__(self) -> str:
        return self.latex

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


def typeset(*rows: Any, width: float = COLUMN_WIDTH) -> Formula:
    r"""Typeset equations one below another, breaking long ones between their terms.

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    *rows
        Each is an expression, a sympy relation, a pair ``(left, right)`` for an equation, or a
        triple ``(left, sign, right)``. Strings are taken as LaTeX, and tuples print as vectors.
    width : float
        The column's width in letters. The default fits a phone.

    Examples
    --------
    >>> from svmlib.symbolic import hard_margin_dual, typeset
    >>> print(typeset(("D", hard_margin_dual().dual), width=20).lines[0])
    D &= \sum_{i} \alpha_{i}
    """
    split = [_split(row) for row in rows]
    room = width - max((estimate_width(left) for left, _, _ in split), default=0)
    lines = []
    for left, sign, (first, *rest) in split:
        line = f"{sign} {first}".strip()
        for term in rest:
            if estimate_width(f"{line} {term}") > room:
                lines.append(f"{left} &{line}".strip())
                left, line = "", r"\quad {}"
            line += f" {term}"
        lines.append(f"{left} &{line}".strip())
    return Formula(tuple(lines))


def typeset_problem(objective: sp.Expr, constraints: Iterable[sp.Rel]) -> Formula:
    """Typeset "min" of the objective, above "s.t." and the constraints."""
    rows = [("" if place else r"\text{s.t.}", r"\;", c) for place, c in enumerate(constraints)]
    return typeset((r"\min", r"\;", objective), *rows)


def _split(row: Any) -> tuple[str, str, list[str]]:
    """A row's left side, its sign, and the terms of its right side."""
    if isinstance(row, sp.Rel):
        signs = {"==": "=", "!=": r"\ne", "<=": r"\le", ">=": r"\ge"}
        row = (row.lhs, signs.get(row.rel_op, row.rel_op), row.rhs)
    if not isinstance(row, tuple):
        row = ("", "", row)
    left, sign, right = row if len(row) == 3 else (row[0], "=", row[1])
    return latex(left), sign, latex_terms(right)


def estimate_width(text: str) -> float:
    """Roughly how many letters wide this LaTeX is when typeset."""
    text = re.sub(r"\\sum_\{\w\}|\\quad", "MMM", text)
    text = re.sub(r"\\(left|right|Big|mathbf|mathcal|boldsymbol|text)(?![a-z])|\\[,;]", "", text)
    text = re.sub(r"[_^]\{([^{}]*)\}", lambda script: "." * len(script[1]), text)
    text = re.sub(r"\\(le|ge|ne|in)(?![a-z])", "=", text)
    text = re.sub(r"\\(?!frac)[a-zA-Z]+", "M", text)
    text = re.sub(r"\\frac\{(.*?)\}\{(.*?)\}", lambda f: max(f[1], f[2], key=len) + ".", text)
    widths = dict.fromkeys("{} &", 0.0) | dict.fromkeys(".,()", 0.7) | dict.fromkeys("+-=<>", 2.3)
    return sum(widths.get(character, 1.0) for character in text)
