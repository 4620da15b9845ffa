"""sympy expressions as LaTeX in the book's notation."""

from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter

from svmlib.symbolic.symbols import Dot, Vector, is_vector, n

# The order in which the book writes the factors of a product.
_FACTOR_ORDER = ("C", "epsilon", "eta", "b", "alpha", "beta", "lambda", "mu", "y", "xi", "K", "g")


class _BookPrinter(LatexPrinter):
    def _print_Vector(self, vector: Vector) -> str:
        return rf"\mathbf{{{vector.name}}}"

    def _print_Indexed(self, entry: sp.Indexed) -> str:
        name = entry.base.name.removesuffix("_star")
        letter = self._print(entry.base.label if is_vector(entry) else sp.Symbol(name))
        star = "^{*}" if name != entry.base.name else ""
        return f"{letter}_{{{''.join(map(self._print, entry.indices))}}}{star}"

    def _print_Pow(self, power: sp.Pow) -> str:
        if isinstance(power.base, sp.Indexed) and power.base.base.name.endswith("_star"):
            return rf"({self._print(power.base)})^{{{self._print(power.exp)}}}"
        return super()._print_Pow(power)

    def _print_Dot(self, dot: Dot, exp: str | None = None) -> str:
        if dot.args[0] == dot.args[1]:
            left, right = (
                (r"\Big\Vert", r"\Big\Vert") if dot.has(sp.Sum) else (r"\lVert", r"\rVert")
            )
            text = f"{left} {self._print(dot.args[0])} {right}^{{2}}"
        else:
            text = r" \cdot ".join(self._bracket(side, not is_vector(side)) for side in dot.args)
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    def _print_Sum(self, total: sp.Sum) -> str:
        if any(limit[1:] != (1, n) for limit in total.limits):
            return super()._print_Sum(total)
        signs = "".join(rf"\sum_{{{self._print(index)}}} " for index in total.variables[::-1])
        return signs + self._bracket(total.function, total.function.is_Add)

    def _print_Mul(self, product: sp.Mul) -> str:
        if not product.has(sp.Indexed, Vector):
            return super()._print_Mul(product)
        if product.as_coeff_Mul()[0].is_negative:
            return "- " + self._bracket(-product, (-product).is_Add)
        factors = sorted(product.args, key=_factor_rank)
        below = [1 / f for f in factors if f.is_Pow and f.exp.is_negative]
        above = [f for f in factors if not (f.is_Number or (f.is_Pow and f.exp.is_negative))]
        number = product.as_coeff_Mul()[0]
        if below and not product.has(sp.Sum):
            top, bottom = product.as_numer_denom()
            return rf"\frac{{{self._print(top)}}}{{{self._print(bottom)}}}"
        constant = number / sp.Mul(*below)
        words = [] if constant == 1 else [self._print(constant)]
        for place, factor in enumerate(above, start=1):
            open_sum = isinstance(factor, sp.Sum) and place < len(above)
            gap = r"\, " if isinstance(factor, Dot) and place > 1 else ""
            words.append(gap + self._bracket(factor, factor.is_Add or open_sum))
        return " ".join(words)

    def _print_Add(self, expression: sp.Add, order: str | None = None) -> str:
        return " ".join(self.terms(expression))

    def terms(self, expression: Any) -> list[str]:
        if isinstance(expression, str):
            return [expression]
        if isinstance(expression, tuple | list):
            tall = any(r"\frac" in self._print(entry) for entry in expression)
            size = r"\Big" if tall else ""
            entries = ",\\;\n".join(map(self._print, expression))
            return f"{size}({entries}{size})".split("\n")
        if not isinstance(expression, sp.Add):
            return [self._print(expression)]
        terms = expression.as_ordered_terms()
        if expression.has(sp.Indexed, Vector):
            terms.sort(key=_term_rank)
        elif expression.is_polynomial():
            terms.sort(key=lambda term: sp.oo if term.is_number else sp.total_degree(term))
        terms.insert(0, terms.pop(next((p for p, t in enumerate(terms) if not _is_negative(t)), 0)))
        first, *rest = map(self._print, terms)
        return [first, *(f"- {s[1:].lstrip()}" if s.startswith("-") else f"+ {s}" for s in rest)]

    def _bracket(self, expression: sp.Expr, needed: bool) -> str:
        text = self._print(expression)
        if not needed:
            return text
        return rf"\Big({text}\Big)" if expression.has(sp.Sum) else rf"\left({text}\right)"


def _is_negative(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)


def _term_rank(term: sp.Expr) -> tuple[bool, bool, bool, int, str]:
    product = term.as_coeff_Mul()[1]
    size = len(product.atoms(sp.Symbol, sp.Pow))
    return _is_negative(term), not term.has(Dot), term.is_Number, size, str(product)


def _factor_rank(factor: sp.Expr) -> tuple[bool, bool, int, str]:
    names = {s.name.removesuffix("_star") for s in factor.atoms(sp.Symbol)}
    rank = min((p for p, name in enumerate(_FACTOR_ORDER) if name in names), default=99)
    return factor.has(sp.Sum), factor.has(Vector), rank, str(factor)


def latex(expression: Any) -> str:
    r"""One line of LaTeX in the book's notation. A sum without limits runs over all the points.

    Derived in :ref:`chapter-dual`.

    Parameters
    ----------
    expression : sympy expression, or a tuple of them
        A string is taken to be LaTeX already.

    Examples
    --------
    >>> from svmlib.symbolic import hard_margin_dual, latex
    >>> print(latex(hard_margin_dual().w))
    \sum_{i} \alpha_{i} y_{i} \mathbf{x}_{i}
    """
    return " ".join(latex_terms(expression))


def latex_terms(expression: Any) -> list[str]:
    """The pieces of :func:`latex` between which a line may break."""
    return _BookPrinter().terms(expression)
