"""Every formulation meets its optimality conditions when solved on a stored matrix."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from svmlib.estimators import formulations
from svmlib.kernels import RBF
from svmlib.kernels.views import Repeated, Submatrix
from svmlib.solvers import decomposition
from svmlib.solvers.route import solve
from svmlib.solvers.settings import Settings
from svmlib.solvers.start import Start
from svmlib.solvers.state import State
from svmlib.solvers.store import stored

N = 1003


def posed(formulation, error):
    """A problem on shuffled points of a stored matrix, and its matrix from scikit-learn."""
    random = np.random.default_rng(0)
    X, points = random.normal(size=(N + 200, 3)), random.permutation(N + 200)[:N]
    y = np.sign(X[points, 0] * X[points, 1] + 0.2 * random.normal(size=N))
    problem = formulation.pose(y, 1.0 + np.arange(N) % 2)
    gram = Submatrix(stored(RBF(0.5).gram(X), 2**30, error).gram, points)
    twice = np.arange(len(problem.linear)) % N
    return problem, Repeated(gram, twice), rbf_kernel(X[points[twice]], gamma=0.5)


@pytest.mark.parametrize("error", [0, 1e-4], ids=["float64", "float32"])
@pytest.mark.parametrize(
    "formulation",
    [
        formulations.Classification(0.01),
        formulations.Classification(300),
        formulations.NuClassification(0.5),
        formulations.Regression(3, 0.1),
        formulations.NuRegression(1, 0.3),
        formulations.Novelty(0.2),
    ],
    ids=repr,
)
def test_the_optimality_conditions_hold(formulation, error, monkeypatch):
    problem, gram, K = posed(formulation, error)
    calls, run_rounds = [], decomposition.run_rounds
    monkeypatch.setattr(decomposition, "run_rounds", lambda *a: calls.append(a) or run_rounds(*a))
    found = solve(problem, gram, Settings(polish=False, trial=True))
    beta, gradient = found.beta, problem.linear - K @ found.beta
    assert calls and found.certificate.converged
    assert (problem.lower <= beta).all() and (beta <= problem.upper).all()
    for own in problem.group == np.arange(problem.groups)[:, None]:
        assert beta[own].sum() == pytest.approx(problem.start[own].sum(), abs=1e-9)
        rising, falling = own & (beta < problem.upper), own & (beta > problem.lower)
        assert gradient[rising].max() - gradient[falling].min() <= 1e-3


@pytest.mark.parametrize("max_iter", [0, 1, 150])
def test_max_iter_is_heeded(max_iter):
    problem, gram, _ = posed(formulations.Classification(1), 1e-4)
    found = solve(problem, gram, Settings(max_iter=max_iter))
    assert found.steps == max_iter and not found.certificate.converged


@pytest.mark.parametrize("stale", [1, 502, N - 2])
def test_a_spot_check_finds_the_one_gradient_that_was_inherited_with_an_error(stale):
    problem, gram, K = posed(formulations.Classification(1.0), 0)
    beta = problem.linear / 2  # all are free
    error = 1e-3 * (np.arange(N) == stale)
    state = State(problem, gram.diagonal())
    state.inherit(Start(beta, K @ beta + error, 10 * error))
    state.survey()
    assert state.spot_check(gram) == pytest.approx(1e-3)
