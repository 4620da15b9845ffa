"""Weighted sums of a kernel in float32, with a bound on their error that holds at the worst.

The bound counts the roundings on the longest way to a sum, and takes them all to push one way.
"""

import math
from typing import Any

import numpy as np

from svmlib.arrays import FLOAT32_EPSILON, Floats, Samples
from svmlib.kernels.gram import Gram
from svmlib.kernels.products import GaussianGram, ProductGram
from svmlib.kernels.tiles import HEIGHT

#: The roundings of a product's inputs, and those that the exponential's own error amounts to.
INPUTS, EXPONENTIAL = 8, 8
#: Far more than can be lost where a number underflows.
UNDERFLOW = 1e-30


def _after(roundings: float) -> float:
    """The largest relative error after so many roundings."""
    return math.expm1(roundings * FLOAT32_EPSILON / 2)


class Screen:
    """For ``weights @ gram.against(Z)``, with one row of ``weights`` for each machine."""

    def __init__(self, gram: ProductGram, weights: Any) -> None:
        self.gram, sizes = gram, abs(weights)
        self.weights, pull = weights.astype(np.float32), sizes.sum(axis=1).max()
        depth, squares = gram.sources.dense.shape[1], gram.scale * gram.sources.norms
        product = depth + gram.sources.longest + INPUTS
        # A lone machine is summed four rows at a time, and from tile to tile in float64.
        lone = weights.shape[0] == 1
        adding = INPUTS + (max(HEIGHT, 2 * depth) / 4 if lone else (sizes > 0).sum(axis=1).max())
        self.floor = UNDERFLOW * (1 + pull)
        if isinstance(gram, GaussianGram):
            # The exponent's terms come to at most the two squares, and an entry to at most 1.
            rate = math.log(2) * _after(product)
            self.floor += (sizes @ (rate * squares + _after(adding + EXPONENTIAL))).max()
            self.slope, self.power = rate * pull, 1.0  # and its shift is zero
        else:
            # By Cauchy and Schwarz, terms and entry are within the two lengths in feature space.
            self.power = gram.degree / 2
            lengths = (squares + gram.shift) ** self.power
            self.slope = _after(gram.degree * product + adding) * (sizes @ lengths).max()
            self.slope += UNDERFLOW * lengths.sum()  # of the weights

    def against(self, Z: Samples) -> tuple[Gram, Floats]:
        """The float32 matrix, and for each sample of ``Z`` the bound on any machine's error."""
        gram = self.gram
        exact = gram.against(Z)
        lengths = (gram.scale * exact.targets.norms + gram.shift) ** self.power
        points = exact.targets.in_float32(math.sqrt(gram.scale))
        return gram.rough._but(targets=points, shape=exact.shape), self.floor + self.slope * lengths


@np.errstate(all="ignore")  # a bound that overflows settles nothing
def screen_for(gram: Any, weights: Any) -> Screen | None:
    """Only the Gaussian and the polynomial kernel have one, if their entries suit float32."""
    bounded = type(gram) in (ProductGram, GaussianGram)
    return Screen(gram, weights) if bounded and gram.rough is not gram else None
