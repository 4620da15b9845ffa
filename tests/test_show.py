import numba
import numpy as np
import pytest
import sympy

from svmlib import show

x = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (1, 1 + 1e-9),
        (1e12, 1e12 + 1),
        (np.inf, np.inf),
        ([[1, 2]], [1, 2]),
        ([0, 0, 0], 0),
        (sympy.Matrix([sympy.Rational(1, 4), 1]), [0.25, 1]),
        ((x + 1) ** 2, x**2 + 2 * x + 1),
        (sympy.Matrix([2 * x, 1]), [x + x, 1]),
        (np.array([2 * x, 1]), np.array([x + x, 1])),
    ],
)
def test_equal_sides_pass(left, right, capsys):
    show.equal({"left": left, "right": right})
    assert "✓ equal" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (1, -1),
        (1, 1.0001),
        (np.nan, np.nan),
        (np.inf, 1),
        ([1, 2], [1, 2, 3]),
        ([[1, 2], [1, 2]], [1, 2]),
        ([], 0),
        ((x + 1) ** 2, x**2 + 1),
        (x, 0),
        ([x, x], [x, x, x]),
    ],
)
def test_different_sides_raise_and_show_no_tick(left, right, capsys):
    with pytest.raises(AssertionError):
        show.equal({"left": left, "right": right})
    assert capsys.readouterr().out == ""


def test_every_side_is_compared():
    with pytest.raises(AssertionError, match="third: 2"):
        show.equal({"first": 1, "second": 1, "third": 2})


@pytest.mark.parametrize("check", [show.equal, show.ordered])
def test_one_side_is_not_a_check(check):
    with pytest.raises(ValueError, match="two or more"):
        check({"alone": 1})


@pytest.mark.parametrize("chain", [(1, 3, 2), ([0, 2], [1, 1]), (np.nan, 1), (np.inf, 1)])
def test_a_broken_chain_raises(chain):
    with pytest.raises(AssertionError, match="at most"):
        show.ordered(dict(zip("abc", chain, strict=False)))


def test_values_are_easy_to_read(capsys):
    show.values({"a": [-1, -3e-17, -0.0], "b": np.arange(40), "c": 1e-17, "d": 1234567.8})
    assert capsys.readouterr().out.splitlines() == [
        "a  (−1, 0, 0)",
        "b  (0, 1, 2, … 37 more)",
        "c  1e−17",
        "d  1234568",
    ]


def test_text_stays_text_and_maths_is_marked(monkeypatch):
    bundles = []
    monkeypatch.setattr(show.rendering, "emit", bundles.append)
    show.table({"<b>": ["$5 or $6"], "$x<1$": [x**2]})
    html = bundles[0]["text/html"]
    assert "<th>&lt;b&gt;</th>" in html
    assert "<td>$5 or $6</td>" in html
    assert r'<span class="math">\(x&lt;1\)</span>' in html
    assert "x^{2}" in html


def test_numbers_are_set_inline_and_formulas_at_full_size(capsys):
    show.values({"a": sympy.Rational(1, 4), "b": 1 / x})
    assert capsys.readouterr().out.splitlines() == [
        r"a  $\frac{1}{4}$",
        r"b  $\displaystyle \frac{1}{x}$",
    ]


def test_ragged_columns_are_refused():
    with pytest.raises(ValueError, match="same length"):
        show.table({"a": [1, 2], "b": [1]})


def test_the_source_of_a_compiled_function(capsys):
    @numba.njit
    def double(a):
        """Twice a."""
        return 2 * a

    show.source(double, docstring=False)
    assert capsys.readouterr().out == "@numba.njit\ndef double(a):\n    return 2 * a\n"
