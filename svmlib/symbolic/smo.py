"""One step of sequential minimal optimisation, derived from the dual."""

from dataclasses import dataclass

import sympy as sp

from svmlib.symbolic.layout import Formula, typeset
from svmlib.symbolic.symbols import C, K, alpha, b, beta, eta, g, i, j, t, y

lower, upper = sp.IndexedBase("l", real=True), sp.IndexedBase("u", real=True)
E = sp.IndexedBase("E", real=True)
# v_i is what the points outside the pair add to f(x_i).
v = sp.IndexedBase("v", real=True)


@dataclass(frozen=True)
class Clipping:
    r"""How far the box lets a pair with given labels move. Part of a :class:`PairStep`.

    Derived in :ref:`chapter-smo`.

    Attributes
    ----------
    L, H : sympy expression
        Platt's bounds on the new :math:`\alpha_j`.
    forward : sympy expression
        The largest :math:`t` that those bounds allow.
    signed_room : sympy expression
        The library's limit :math:`\min(u_i - \beta_i, \beta_j - l_j)`, written in
        :math:`\alpha`. It is derived separately, and comes out equal to ``forward``.

    Examples
    --------
    >>> from svmlib.symbolic import smo_step
    >>> clipping = smo_step().clipping[1, -1]
    >>> clipping.forward, clipping.signed_room
    (Min(C - alpha[i], C - alpha[j]), Min(C - alpha[i], C - alpha[j]))
    """

    L: sp.Expr
    H: sp.Expr
    forward: sp.Expr
    signed_room: sp.Expr


@dataclass(frozen=True)
class PairStep:
    r"""The best move of two multipliers, made by :func:`smo_step`.

    Derived in :ref:`chapter-smo`.

    Attributes
    ----------
    objective : sympy expression
        The terms of the dual that hold :math:`\alpha_i` or :math:`\alpha_j`.
    gain : sympy expression
        The rise of the dual after a step :math:`t`, in terms of :math:`g` and :math:`\eta`.
    eta, newton : sympy expression
        The curvature in terms of :math:`K`, and the best :math:`t` if there were no box.
    unclipped : sympy expression
        Platt's new :math:`\alpha_j`, in terms of the errors :math:`E = f(\mathbf{x}) - y`.
    signed : sympy expression
        The library's step, for a pair with :math:`g_i \ge g_j` and :math:`\eta > 0`.
    clipping : dict
        A :class:`Clipping` for each pair of labels ``(y_i, y_j)``.
    steps : dict of Formula
        Ready to display: ``"objective"``, ``"move"``, ``"gradient"``, ``"gain"``, ``"newton"``,
        ``"unclipped"``, ``"same labels"``, ``"opposite labels"`` and ``"signed"``.

    Examples
    --------
    >>> from svmlib.symbolic import smo_step
    >>> smo_step().newton
    (g[i] - g[j])/eta
    """

    objective: sp.Expr
    gain: sp.Expr
    eta: sp.Expr
    newton: sp.Expr
    unclipped: sp.Expr
    signed: sp.Expr
    clipping: dict[tuple[int, int], Clipping]
    steps: dict[str, Formula]


def smo_step() -> PairStep:
    r"""Derive the step :math:`\beta_i \gets \beta_i + t`, :math:`\beta_j \gets \beta_j - t`.

    .. math:: t = \min\left(\frac{g_i - g_j}{\eta},\; u_i - \beta_i,\; \beta_j - l_j\right)

    Here :math:`\beta = y\alpha` lies between :math:`l` and :math:`u`, and :math:`g = y - K\beta`.

    Derived in :ref:`chapter-smo`.

    Examples
    --------
    >>> from svmlib.symbolic import smo_step
    >>> smo_step().eta
    K[i, i] - 2*K[i, j] + K[j, j]
    """
    pair = sp.Matrix([y[i] * alpha[i], y[j] * alpha[j]])
    gram = sp.Matrix([[K[i, i], K[i, j]], [K[i, j], K[j, j]]])
    outside = sp.Matrix([v[i], v[j]])
    objective = _expand(alpha[i] + alpha[j] - pair.dot(gram * pair) / 2 - pair.dot(outside))
    move = {alpha[i]: alpha[i] + y[i] * t, alpha[j]: alpha[j] - y[j] * t}
    gradient = {g[p]: _expand(y[p] * objective.diff(alpha[p])) for p in (i, j)}

    rise = _expand(objective.xreplace(move) - objective)
    curvature = -rise.diff(t, 2)
    names = [*(name - value for name, value in gradient.items()), eta - curvature]
    rise = _expand(rise.xreplace(sp.solve(names, [v[i], v[j], K[i, j]])))
    gain = sp.collect(rise, t)
    (newton,) = sp.solve(gain.diff(t), t)
    errors = {g[p]: b - E[p] for p in (i, j)}
    unclipped = alpha[j] + sp.factor((move[alpha[j]] - alpha[j]).subs(t, newton.xreplace(errors)))

    room = sp.Min(upper[i] - beta[i], beta[j] - lower[j])
    signed = sp.Min(newton, room)
    clipping = {(p, q): _clip(move, room, p, q) for p in (1, -1) for q in (1, -1)}
    same, opposite = clipping[1, 1], clipping[1, -1]
    steps = {
        "objective": typeset(("D_{ij}", objective)),
        "move": typeset(*((old, r"\gets", new) for old, new in move.items())),
        "gradient": typeset(*gradient.items()),
        "gain": typeset((r"\Delta D", gain), (eta, curvature)),
        "newton": typeset((t, newton)),
        "unclipped": typeset((alpha[j], r"\gets", unclipped)),
        "same labels": typeset(("L", same.L), ("H", same.H)),
        "opposite labels": typeset(("L", opposite.L), ("H", opposite.H)),
        "signed": typeset((t, signed)),
    }
    return PairStep(objective, gain, curvature, newton, unclipped, signed, clipping, steps)


def _expand(expression: sp.Expr) -> sp.Expr:
    """Multiply out, knowing that i ≠ j and that a label's square is 1."""
    return sp.expand(expression.xreplace({sp.KroneckerDelta(i, j): 0})).replace(
        lambda power: power.is_Pow and power.base in (y[i], y[j]),
        lambda power: power.base ** (power.exp % 2),
    )


def _clip(move: dict[sp.Indexed, sp.Expr], room: sp.Expr, y_i: int, y_j: int) -> Clipping:
    labels = {y[i]: y_i, y[j]: y_j}
    moved = [new.xreplace(labels) for new in move.values()]
    # Each multiplier meets 0 at one end of its range of t, and C at the other.
    walls = [(0, C) if new.coeff(t) > 0 else (C, 0) for new in moved]
    ends = [
        [sp.solve(new - wall, t)[0] for wall in pair]
        for new, pair in zip(moved, walls, strict=True)
    ]
    starts, stops = zip(*ends, strict=True)
    lows, highs = (stops, starts) if y_j > 0 else (starts, stops)  # α_j moves by −y_j t
    signed = {beta[p]: labels[y[p]] * alpha[p] for p in (i, j)}
    signed |= {upper[i]: sp.Max(0, y_i * C), lower[j]: sp.Min(0, y_j * C)}
    return Clipping(
        L=sp.Max(*(moved[1].subs(t, end) for end in lows)),
        H=sp.Min(*(moved[1].subs(t, end) for end in highs)),
        forward=sp.Min(*stops),
        signed_room=room.xreplace(signed),
    )
