"""The book's algebra, done by sympy: Lagrangians, KKT systems, duals and exact solutions.

The book's symbols are in :mod:`svmlib.symbolic.symbols`. Needs the ``symbolic`` extra.
"""

from svmlib.extras import extra

with extra("symbolic"):
    from svmlib.symbolic import symbols
    from svmlib.symbolic.derivation import Derivation, derive_dual
    from svmlib.symbolic.duals import hard_margin_dual, soft_margin_dual, svr_dual
    from svmlib.symbolic.evaluation import evaluate
    from svmlib.symbolic.exact import ExactSVM, solve_exactly
    from svmlib.symbolic.kkt import Case, Problem
    from svmlib.symbolic.layout import Formula, typeset
    from svmlib.symbolic.printing import latex
    from svmlib.symbolic.smo import Clipping, PairStep, smo_step
    from svmlib.symbolic.sums import differentiate, expand_sums, total
    from svmlib.symbolic.symbols import Dot

__all__ = [
    "Case",
    "Clipping",
    "Derivation",
    "Dot",
    "ExactSVM",
    "Formula",
    "PairStep",
    "Problem",
    "derive_dual",
    "differentiate",
    "evaluate",
    "expand_sums",
    "hard_margin_dual",
    "latex",
    "smo_step",
    "soft_margin_dual",
    "solve_exactly",
    "svr_dual",
    "symbols",
    "total",
    "typeset",
]
