"""Rows of values as HTML in a notebook, and as plain text elsewhere."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
from IPython import get_ipython
from IPython.display import display

_LONGEST_SHOWN = 6


def show_rows(
    rows: Iterable[Iterable[Any]],
    *,
    headings: Sequence[str] = (),
    verdict: str = "",
    digits: int = 6,
) -> None:
    cells = [[_text(value, digits) for value in row] for row in rows]
    lines = [list(map(str, headings)), *cells] if headings else cells
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    plain = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]

    def row(line: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{_html(cell)}</{tag}>" for cell in line) + "</tr>"

    head = f"<thead>{row(lines[0], 'th')}</thead>" if headings else ""
    body = "".join(row(line, "td") for line in cells)
    kind = "shown-table" if headings else "shown-pairs"
    html = f'<table class="{kind}">{head}<tbody>{body}</tbody></table>'
    if verdict:
        plain.append(f"✓ {verdict}")
        html += f'<div class="verdict">✓ {verdict}</div>'
    emit({"text/plain": "\n".join(plain), "text/html": f'<div class="shown">{html}</div>'})


def emit(bundle: dict[str, str]) -> None:
    if get_ipython() is None:
        print(bundle["text/plain"])
    else:
        display(bundle, raw=True)


def has_symbols(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if isinstance(value, list | tuple):
        return any(map(has_symbols, value))
    return bool(getattr(value, "free_symbols", ()))


def _text(value: Any, digits: int) -> str:
    """A value as plain text, with any maths between dollar signs."""
    if latex := getattr(value, "_repr_latex_", lambda: None)():
        latex = latex.strip("$")
        if not has_symbols(value):
            # A formula needs sympy's display style. A plain fraction would only make its row tall.
            latex = latex.removeprefix(r"\displaystyle")
        return f"${latex.strip()}$"
    if isinstance(value, np.ndarray | np.generic):
        value = np.squeeze(value).tolist()
    if isinstance(value, list | tuple):
        if value and all(isinstance(entry, int | float) for entry in value):
            # Beside entries of ordinary size, rounding error reads better as the zero that it is.
            dust = 1e-13 * min(1, max(map(abs, value)))
            value = [type(entry)() if abs(entry) < dust else entry for entry in value]
        shown = value if len(value) <= _LONGEST_SHOWN else value[:3]
        rest = "" if shown is value else f", … {len(value) - 3} more"
        return f"({', '.join(_text(entry, digits) for entry in shown)}{rest})"
    if isinstance(value, int | float):
        whole = isinstance(value, int) or 10**digits <= abs(value) < 1e9
        text = f"{value:.0f}" if whole else f"{value + 0.0:.{digits}g}"
        return str(value) if isinstance(value, bool) else text.replace("-", "−").replace("inf", "∞")
    return str(value)


def _html(text: str) -> str:
    maths = r'<span class="math">\\(\1\\)</span>'
    return re.sub(r"(?s)(?<!\\)\$(?=\S)(.+?)(?<=\S)\$(?!\d)", maths, escape(text))
