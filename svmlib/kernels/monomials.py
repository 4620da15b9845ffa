"""The polynomial kernel's feature map, written out."""

import math

import numpy as np
from scipy import sparse

from svmlib.arrays import Floats, Samples

MOST_NUMBERS = 2**25
HIGHEST_DEGREE = 100


def count_monomials(variables: int, degree: int) -> int:
    """How many monomials have exactly this degree."""
    return math.comb(max(variables + degree - 1, 0), degree)


def weighted_monomials(X: Samples, degree: int, gamma: float, coef0: float) -> Floats:
    """Each monomial of each row, weighted so that products give ``(gamma x·z + coef0)^degree``."""
    if coef0 < 0:
        raise ValueError(f"With coef0={coef0} this is not a kernel, so it has no feature map.")
    if degree > HIGHEST_DEGREE:
        raise ValueError(f"The limit for a feature map is degree {HIGHEST_DEGREE}; got {degree}.")
    n, variables = X.shape[0], X.shape[1] + bool(coef0)
    if n * max(count_monomials(variables, degree), variables) > MOST_NUMBERS:
        raise ValueError(
            f"The feature map of degree {degree} on data of shape {X.shape} is past the limit of "
            f"{MOST_NUMBERS:,} numbers. Call the kernel instead, or lower the degree."
        )
    u = math.sqrt(gamma) * (X.toarray() if sparse.issparse(X) else X)
    if coef0:
        u = np.c_[np.full(n, math.sqrt(coef0)), u]
    features = np.ones((n, 1))
    # Each monomial knows its last variable, and how often it has that variable.
    last, repeats = np.zeros(1, int), np.zeros(1, int)
    for power in range(1, degree + 1):
        children = variables - last
        parent = np.repeat(np.arange(len(last)), children)
        step = np.arange(len(parent)) - (children.cumsum() - children)[parent]
        last, repeats = last[parent] + step, np.where(step, 1, repeats[parent] + 1)
        features = features[:, parent]
        features *= u[:, last]
        features *= np.sqrt(power / repeats)  # builds up the multinomial coefficient's root
    return features
