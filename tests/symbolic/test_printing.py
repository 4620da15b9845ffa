import pytest
import sympy as sp

from svmlib.symbolic import Dot, hard_margin_dual, latex, soft_margin_dual, svr_dual, total, typeset
from svmlib.symbolic.layout import COLUMN_WIDTH, estimate_width
from svmlib.symbolic.symbols import C, alpha, alpha_star, b, i, w, x, y


def test_the_dual_as_the_book_prints_it():
    assert latex(hard_margin_dual().dual) == (
        r"\sum_{i} \alpha_{i} - \frac{1}{2} \sum_{i} \sum_{j} "
        r"\alpha_{i} \alpha_{j} y_{i} y_{j} \, \mathbf{x}_{i} \cdot \mathbf{x}_{j}"
    )


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (y[i] * (Dot(w, x[i]) + b), r"y_{i} \left(\mathbf{w} \cdot \mathbf{x}_{i} + b\right)"),
        (Dot(w, x[i]) ** 2, r"\left(\mathbf{w} \cdot \mathbf{x}_{i}\right)^{2}"),
        (-total(alpha[i] ** 2) / (2 * C), r"- \frac{1}{2 C} \sum_{i} \alpha_{i}^{2}"),
        (alpha_star[i] ** 2, r"(\alpha_{i}^{*})^{2}"),
        (sp.Mul(-1, alpha[i] - C, evaluate=False), r"- \left(\alpha_{i} - C\right)"),
    ],
)
def test_notation(expression, text):
    assert latex(expression) == text


@pytest.mark.parametrize("derive", [hard_margin_dual, soft_margin_dual, svr_dual])
def test_every_step_fits_the_column(derive):
    lines = [line for formula in derive().steps.values() for line in formula.lines]
    assert max(map(estimate_width, lines)) <= COLUMN_WIDTH


def test_breaking_lines_loses_no_term():
    polynomial = sp.expand((b - C) ** 12)
    lines = typeset(("p", polynomial)).lines
    assert len(lines) > 2
    assert "".join(lines).replace(r"&\quad {}", "") == f"p &= {latex(polynomial)}"
