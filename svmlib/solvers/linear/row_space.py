"""Wide data as narrow data: under the L2 penalty, w lies in the span of the rows.

So only the rows' inner products matter, and any rows with the same products pose the same problem.
Those of a Cholesky factor of XXᵀ have no more features than there are rows.
"""

import numpy as np
from scipy.linalg import solve_triangular

from svmlib.arrays import Floats
from svmlib.solvers.linear.matrix import Design, combination, times


class RowSpace:
    """The ``narrow`` twin of a design, and the way there and back for a ``theta``."""

    def __init__(self, wide: Design) -> None:
        factor, pivots = wide.factor
        self.wide, self.narrow = wide, Design(factor, bool(wide.matrix.lift), wide.total_cost)
        # The rows that span all the others, without their lift, and their twins.
        self._basis = wide.matrix.take(pivots)._replace(lift=0.0)
        self._triangle = factor[pivots]

    def narrowed(self, theta: Floats) -> Floats:
        w = solve_triangular(self._triangle, times(self._basis, theta), lower=True)
        return self.narrow.theta(w, theta[-1] * self.wide.matrix.lift)

    def widened(self, theta: Floats) -> Floats:
        w, b = self.narrow.model(theta)
        amounts = solve_triangular(self._triangle, w, lower=True, trans="T")
        wide = combination(self._basis, np.ascontiguousarray(amounts), self.wide.features + 1)
        wide[-1] = b / (self.wide.matrix.lift or 1.0)
        return wide
