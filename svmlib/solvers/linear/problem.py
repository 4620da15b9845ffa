r"""The one problem under every linear machine.

Each row asks for its value f = w·x + b to lie between a floor and a ceiling: [1, ∞) for a
positive point, (−∞, −1] for a negative one and [y − ε, y + ε] in regression.

    minimise    P = ½‖w‖² (or ‖w‖₁) + Σ costᵢ · distance(fᵢ, [floorᵢ, ceilingᵢ])^(1 or 2)

The signed multiplier βᵢ is positive where the floor pushes f up and negative where the ceiling
pushes it down. With "bound" for whichever pushes,

    maximise    D = Σ βᵢ boundᵢ − ½‖Xᵀβ‖² − Σ βᵢ² / (4 costᵢ)

The last sum belongs to the squared losses; the others have |βᵢ| ≤ costᵢ instead. The L1 penalty
replaces ½‖Xᵀβ‖² by the constraint ‖Xᵀβ‖∞ ≤ 1. An intercept adds Σβᵢ = 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmlib.arrays import Floats
from svmlib.compiling import inlined
from svmlib.solvers.linear.matrix import Design

#: A multiplier this close to its cost, relatively, is at that bound.
CRUMB = 1e-10


class Losses(NamedTuple):
    floor: Floats
    ceiling: Floats
    cost: Floats
    squared: bool

    @property
    def one_sided(self) -> bool:
        """Whether these are labels, and not targets."""
        return math.isinf(self.ceiling[0] - self.floor[0])

    def unit(self) -> float:
        """The scale of f: how far the rows' intervals are from zero, on average."""
        if self.one_sided:
            return 1.0
        distances = np.maximum(self.floor, -self.ceiling)
        return float(np.maximum(distances, 0).sum()) / len(distances) or 1.0


class Problem(NamedTuple):
    design: Design
    losses: Losses
    l1: bool


@dataclass
class Settings:
    tol: float = 1e-4
    max_iter: int = 1000
    #: Whether to begin with coordinate ascent. ``None`` decides from the shape of the data.
    ascend: bool | None = None
    seed: int = 0
    report: Callable[[float], None] | None = None
    #: Whether it sets out from an earlier fit.
    warm: bool = False


@inlined
def allowed(floor: float, ceiling: float, share: float, squared: bool) -> tuple[float, float]:
    """The values of f that the KKT conditions allow a row whose β / cost is ``share``."""
    slack = share / 2 if squared else 0.0
    low = (ceiling if share < 0 else floor) - slack
    high = (floor if share > 0 else ceiling) - slack
    return (
        -np.inf if share >= 1 - CRUMB and not squared else low,
        np.inf if share <= CRUMB - 1 and not squared else high,
    )
