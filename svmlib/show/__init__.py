"""Notebook output for a book whose equations are checked: values, comparisons, tables, source.

Labels and text are plain, with maths between dollar signs. Values are numbers, arrays or sympy
expressions. Outside a notebook the same output is printed as text. Needs the ``plot`` extra.
"""

from svmlib.extras import extra

with extra("plot"):
    from svmlib.show.checks import equal, ordered
    from svmlib.show.listings import source, table, values

__all__ = ["equal", "ordered", "source", "table", "values"]
