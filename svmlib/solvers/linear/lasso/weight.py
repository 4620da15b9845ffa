"""One weight under the L1 penalty. Its ``price`` is 1, or 0 for the intercept."""

import numpy as np

from svmlib.compiling import inlined


@inlined
def violation(weight: float, pull: float, price: float) -> float:
    return abs(pull - price * np.sign(weight)) if weight != 0 else abs(pull) - price


@inlined
def best_move(w: float, move: float, pull: float, curvature: float, price: float) -> float:
    """What ``move`` from ``w`` should become, if the model has this ``pull`` where it now ends."""
    force = (w + move) * curvature + pull
    if abs(force) <= price or curvature == 0:
        return -w * price
    return move + (pull - (price if force > 0 else -price)) / curvature
