"""Values, tables and source code, shown as they are."""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Mapping
from typing import Any

from svmlib.show.rendering import emit, show_rows


def values(labelled: Mapping[str, Any]) -> None:
    """Show labelled values, one a line.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    labelled : dict
        The values, by label.

    Examples
    --------
    >>> import numpy as np
    >>> from svmlib.show import values
    >>> values({"w": np.array([-2.0, 2.0]), "b": 1.0})
    w  (−2, 2)
    b  1
    """
    show_rows(labelled.items())


def table(columns: Mapping[str, Collection[Any]], *, digits: int = 4) -> None:
    """Show a table.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    columns : dict
        Columns of equal length, by heading.
    digits : int
        The significant digits of a number.

    Examples
    --------
    >>> from svmlib.show import table
    >>> table({"C": [0.1, 10], "support vectors": [12, 3]})
    C    support vectors
    0.1  12
    10   3
    """
    if len({len(column) for column in columns.values()}) != 1:
        raise ValueError("A table needs one or more columns, all of the same length.")
    show_rows(zip(*columns.values(), strict=True), headings=list(columns), digits=digits)


def source(code: Callable[..., Any], *, docstring: bool = True) -> None:
    """Show the source of a function or class, compiled by numba or not, as it is installed.

    Derived in :ref:`chapter-smo`.

    Parameters
    ----------
    code : function or class
        What to show.
    docstring : bool
        Whether to keep its docstring.

    Examples
    --------
    >>> from svmlib import datasets
    >>> from svmlib.show import source
    >>> source(datasets.xor, docstring=False)  # doctest: +ELLIPSIS
    def xor() -> Dataset:
        return np.array(...)
    """
    text = textwrap.dedent(inspect.getsource(getattr(code, "py_func", code))).rstrip()
    if not docstring and code.__doc__:
        text = re.sub(r'(?s) *r?""".*?"""\n+', "", text, count=1)
    emit({"text/plain": text, "text/markdown": f"````python\n{text}\n````"})
