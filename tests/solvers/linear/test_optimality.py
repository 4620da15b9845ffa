"""Every route reaches the optimum of an independent solver, and its certificate can be redone."""

import clarabel
import numpy as np
import pytest
from scipy import sparse

from svmlib.solvers.linear import coordinate, matrix, route
from svmlib.solvers.linear.lasso import descent as lasso
from svmlib.solvers.linear.matrix import Design
from svmlib.solvers.linear.problem import Losses, Problem, Settings

KINDS = ["hinge", "squared-hinge", "l1", "tube", "squared-tube"]
SMOOTH_PENALTY = [kind for kind in KINDS if kind != "l1"]


def pose(kind, n, d, seed=0, density=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < density)
    y = X[:, 0] + rng.normal(size=n)
    if "tube" in kind:
        bounds = y - 0.2, y + 0.2
    else:
        bounds = np.where(y > 0, 1, -np.inf), np.where(y > 0, np.inf, -1)
    return X, Losses(*bounds, rng.uniform(0.5, 2, n), kind not in ("hinge", "tube"))


def solve(X, losses, l1, intercept=True, **settings):
    problem = Problem(Design(X, intercept, losses.cost.sum()), losses, l1)
    return route.solve(problem, Settings(**settings))


def reference(X, losses, l1, intercept):
    """The primal's minimum over (w, b, ξ, u), with u ≥ |w|."""
    (n, d), (floor, ceiling, cost, squared) = X.shape, losses
    lift, slack, eye = np.full((n, 1), float(intercept)), np.eye(n), np.eye(d)
    none = np.zeros((d, n + 1))
    rows = np.block(
        [
            [-X, -lift, -slack, 0 * X],
            [X, lift, -slack, 0 * X],
            [0 * X, 0 * lift, -slack, 0 * X],
            [eye, none, -eye],
            [-eye, none, -eye],
        ]
    )
    limits = np.concatenate([-floor, ceiling, np.zeros(n), np.full(2 * d, 0 if l1 else np.inf)])
    finite = np.isfinite(limits)
    square = np.concatenate([np.full(d, not l1), [0], 2 * cost * squared, np.zeros(d)])
    linear = np.concatenate([np.zeros(d + 1), cost * (not squared), np.full(d, l1)])
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    P, A = sparse.csc_matrix(np.diag(square)), sparse.csc_matrix(rows[finite])
    cones = [clarabel.NonnegativeConeT(finite.sum())]
    return clarabel.DefaultSolver(P, linear, A, limits[finite], cones, settings).solve().obj_val


def assert_certified(model, X, losses, l1, intercept=True):
    """Recompute feasibility, both objectives and the rows' KKT conditions from the definitions."""
    (w, b, beta, certificate, _), (floor, ceiling, cost, squared) = model, losses
    f, pull, share = X @ w + b, X.T @ beta, beta / cost
    slack = np.maximum(np.maximum(floor - f, f - ceiling), 0)
    bound = np.select([beta > 0, beta < 0], [floor, ceiling])
    primal = (abs(w).sum() if l1 else w @ w / 2) + cost @ slack ** (1 + squared)
    dual = beta @ (bound - squared * share / 4) - (0 if l1 else pull @ pull / 2)
    assert certificate.converged
    assert abs(beta.sum()) <= 1e-12 * abs(beta).sum() if intercept else b == 0
    assert squared or abs(share).max() <= 1
    assert not l1 or abs(pull).max() <= 1 + 1e-6
    rounding = 1e-13 * cost.sum()
    assert certificate.primal == pytest.approx(primal, rel=1e-7, abs=rounding)
    assert certificate.dual == pytest.approx(dual, rel=1e-7, abs=rounding)
    assert primal - dual <= 1e-4 * primal + rounding
    past = np.sign(beta) * (bound - f)
    if squared:
        errors = np.where(beta == 0, slack, abs(past - abs(share) / 2))
    else:
        errors = np.select([beta == 0, abs(share) > 1 - 1e-9], [slack, -past], abs(past))
    assert errors.max() <= certificate.kkt_violation + 1e-9


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("shape", [(60, 4), (30, 90)])
@pytest.mark.parametrize("way", ["factors", "ascent", "conjugate"])
def test_every_route_finds_the_optimum(monkeypatch, kind, intercept, shape, way):
    X, losses = pose(kind, *shape, density=0.9 if shape[1] < 10 else 0.2)
    if way == "conjugate":
        monkeypatch.setattr(route, "MOST_FACTORED", 0)
    model = solve(X, losses, kind == "l1", intercept, ascend=way == "ascent")
    assert_certified(model, X, losses, kind == "l1", intercept)
    optimum = reference(X, losses, kind == "l1", intercept)
    assert model.certificate.dual <= optimum * (1 + 1e-7)
    assert model.certificate.primal == pytest.approx(
        optimum, rel=1e-6 if way == "factors" else 1e-4
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(100, 3), (1200, 6), (20, 70)])
@pytest.mark.parametrize("scale", [1e-6, 1e-3, 1e3, 1e6, "mixed"])
def test_any_scale_is_solved(kind, shape, scale):
    X, losses = pose(kind, *shape)
    X *= np.logspace(-6, 6, shape[1]) if scale == "mixed" else scale
    assert_certified(solve(X, losses, kind == "l1"), X, losses, kind == "l1")


@pytest.mark.parametrize("kind", ["hinge", "tube"])
@pytest.mark.parametrize("seed", range(10))
def test_b_is_found_when_no_row_holds_it(kind, seed):
    X, losses = pose(kind, [6, 1500][seed % 2], 5, seed)
    losses = losses._replace(cost=np.full(len(X), 0.01))
    assert_certified(solve(X * 1e-4, losses, False), X * 1e-4, losses, False)


@pytest.mark.parametrize("kind", ["hinge", "squared-hinge"])
@pytest.mark.parametrize("n", [30, 50, 70, 100, 150])
def test_b_does_not_swing_on_few_long_rows(kind, n):
    X, losses = pose(kind, n, 2000)
    model = solve(X, losses, False)
    assert_certified(model, X, losses, False)
    assert model.steps <= 50


@pytest.mark.parametrize("kind", KINDS)
def test_work_cut_into_slices_reaches_the_same_optimum(monkeypatch, kind):
    X, losses = pose(kind, 200, 80)
    whole = solve(X, losses, kind == "l1")
    for module in (coordinate, matrix, route):
        monkeypatch.setattr(module, "SLICE", 5000)
    sliced = solve(X, losses, kind == "l1")
    assert sliced.certificate.primal == pytest.approx(whole.certificate.primal, rel=1e-8)


def test_more_weights_in_use_than_one_step_can_hold(monkeypatch):
    monkeypatch.setattr(lasso, "FEWEST_NEW", 4)
    monkeypatch.setattr(lasso, "MOST_FACTORED", 10)
    X, losses = pose("l1", 200, 30)
    model = solve(X, losses, True)
    assert np.count_nonzero(model.w) > 10
    assert_certified(model, X, losses, True)


def text(kind, n, d, cost, seed=0):
    """Sparse unit rows. A fifth repeat another but for one word, whatever their label."""
    rng = np.random.default_rng(seed)
    X = (rng.random((n, d)) < 12 / d).astype(float)
    X[: n // 5] = X[-(n // 5) :]
    X[np.arange(n), rng.integers(d, size=n)] += 0.05
    X /= np.linalg.norm(X, axis=1)[:, None]
    return X, pose(kind, n, 1, seed)[1]._replace(cost=np.full(n, cost, float))


@pytest.mark.parametrize("kind", SMOOTH_PENALTY)
@pytest.mark.parametrize("intercept", [True, False])
def test_momentum_carries_ascent_through_rows_that_nearly_repeat(monkeypatch, kind, intercept):
    monkeypatch.delattr(route, "refine")  # so that Newton's method cannot come to its aid
    X, losses = text(kind, 150, 600, cost=1000)
    model = solve(X, losses, False, intercept, ascend=True)
    assert_certified(model, X, losses, False, intercept)
    assert model.certificate.primal == pytest.approx(reference(X, losses, False, intercept), 1e-4)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("cost", [3, 300])
@pytest.mark.parametrize("dense", [0, 2])
def test_sparse_columns_find_the_lassos_optimum(monkeypatch, intercept, cost, dense):
    monkeypatch.setattr(lasso, "_suits_columns", lambda *_: True)
    monkeypatch.setattr(lasso, "MOST_FACTORED", 0)
    X, losses = text("l1", 200, 300, cost)
    X[:, :dense] = np.random.default_rng(1).normal(5, size=(200, dense))
    model = solve(X, losses, True, intercept)
    assert_certified(model, X, losses, True, intercept)
    assert model.certificate.primal == pytest.approx(reference(X, losses, True, intercept), 1e-5)


def test_thousands_of_weights_in_use_take_few_steps():
    X, losses = text("l1", 5000, 5000, cost=10)
    model = solve(X, losses, True)
    assert np.count_nonzero(model.w) > lasso.MOST_FACTORED
    assert_certified(model, X, losses, True)
    assert model.steps <= 50


def test_damping_does_not_stall_the_lasso_at_a_huge_cost():
    rng = np.random.default_rng(11)
    X = rng.normal(size=(100, 500)) * (rng.random((100, 500)) < 0.01)
    positive = rng.integers(2, size=100) > 0
    bounds = np.where(positive, 1, -np.inf), np.where(positive, np.inf, -1)
    assert solve(X, Losses(*bounds, np.full(100, 1e6), True), True).certificate.converged


@pytest.mark.parametrize("seed", range(4))
def test_the_lasso_settles_its_features_before_the_loss_is_stiff(seed):
    X, losses = pose("l1", 100, 300, seed, density=0.02)
    X, losses = X[np.arange(100) % 50], losses._replace(cost=np.full(100, 1e6))
    model = solve(X, losses, True)
    assert_certified(model, X, losses, True)
    assert model.steps < 30


def test_momentum_does_not_chase_rounding():
    X, losses = pose("squared-hinge", 900, 6000, density=0.002)
    assert (
        solve(X / 3, losses, False, tol=1e-10).steps
        <= 2 * solve(X / 3, losses, False, tol=1e-5).steps + 10
    )


@pytest.mark.parametrize("kind", SMOOTH_PENALTY)
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("rank", "density"), [(1, 1), (5, 1), (30, 1), (30, 0.1)])
def test_wide_data_are_solved_in_the_span_of_their_rows(
    monkeypatch, kind, intercept, rank, density
):
    basis, losses = pose(kind, 30, 200, density=density)
    X = basis[np.arange(30) % rank] * np.logspace(0, 1, 30)[:, None] + 3 * (density == 1)
    widths, refine = [], route.refine
    monkeypatch.setattr(
        route, "refine", lambda *given: widths.append(given[0].design.features) or refine(*given)
    )
    model = solve(X, losses, False, intercept, ascend=False)
    assert max(widths) <= 30
    assert_certified(model, X, losses, False, intercept)
    assert model.certificate.primal == pytest.approx(reference(X, losses, False, intercept), 1e-6)


@pytest.mark.parametrize("kind", SMOOTH_PENALTY)
@pytest.mark.parametrize("scales", [np.logspace(-6, 6, 200), np.r_[1e9, np.ones(199)], 1e-160])
def test_wide_data_keep_the_digits_that_inner_products_lose(kind, scales):
    X, losses = pose(kind, 30, 200)
    assert_certified(solve(X * scales, losses, False, ascend=False), X * scales, losses, False)


@pytest.mark.parametrize("kind", SMOOTH_PENALTY)
def test_wide_rows_that_are_all_alike_span_nothing(kind):
    X, losses = np.ones((10, 200)), pose(kind, 10, 1)[1]
    model = solve(X, losses, False, ascend=False)
    assert model.certificate.primal == pytest.approx(reference(X, losses, False, True), 1e-6)
    assert model.certificate.converged


def test_ascent_goes_on_while_it_narrows_the_gap(monkeypatch):
    monkeypatch.delattr(route, "refine")
    X, losses = text("tube", 150, 600, cost=1000)
    passes = solve(X, losses, False, ascend=True).steps
    monkeypatch.setattr(route, "BOUT", passes * 3 // 4)
    model = solve(X, losses, False, ascend=True)
    assert_certified(model, X, losses, False)
    assert route.BOUT < model.steps < route.BOUT + 5


def test_ascent_that_gets_nowhere_has_only_one_bout(monkeypatch):
    X, losses = text("hinge", 150, 600, cost=100)
    X[:, :3] = np.random.default_rng(0).normal(size=(150, 3)) * 1e3
    bouts, ascend = [], route.ascend
    monkeypatch.setattr(route, "ascend", lambda *given: bouts.append(1) or ascend(*given))
    assert_certified(solve(X, losses, False, ascend=True), X, losses, False)
    assert len(bouts) == 1
