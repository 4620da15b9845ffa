"""SMO one pair at a time, with a choice of how the pair is picked.

The step is the one that ``fit`` runs, and so is the second-order rule. The two older rules are
here to be raced against it.
"""

from collections.abc import Callable, Iterator

import numpy as np

from svmlib.arrays import Floats
from svmlib.solvers.smo import select_pair

#: ``rule(K, gradient, beta, lower, upper, tol)`` yields pairs, seeing each step taken in place.
Rule = Callable[[Floats, Floats, Floats, Floats, Floats, float], Iterator[tuple[int, int]]]


def second_order(
    K: Floats, gradient: Floats, beta: Floats, lower: Floats, upper: Floats, tol: float
) -> Iterator[tuple[int, int]]:
    """The steepest gradient, and the partner that promises the largest gain."""
    diagonal = K.diagonal().copy()
    while True:
        i, j, violation = select_pair(K, diagonal, gradient, beta < upper, beta > lower)
        if violation <= tol:
            return
        yield i, j


def first_order(
    K: Floats, gradient: Floats, beta: Floats, lower: Floats, upper: Floats, tol: float
) -> Iterator[tuple[int, int]]:
    """The maximal violating pair."""
    while True:
        rising = np.where(beta < upper, gradient, -np.inf)
        falling = np.where(beta > lower, gradient, np.inf)
        if rising.max() - falling.min() <= tol:
            return
        yield int(rising.argmax()), int(falling.argmin())


def platt(
    K: Floats, gradient: Floats, beta: Floats, lower: Floats, upper: Floats, tol: float
) -> Iterator[tuple[int, int]]:
    """Sweep all points, then the free ones until they rest. A partner is free if it can be."""
    everyone = True
    while True:
        stepped = False
        for k in np.flatnonzero(everyone | ((lower < beta) & (beta < upper))):
            slope = gradient[k] - gradient
            up = (slope > tol) & (beta[k] < upper[k]) & (beta > lower)
            down = (slope < -tol) & (beta[k] > lower[k]) & (beta < upper)
            partners, free = up | down, (lower < beta) & (beta < upper)
            if (partners & free).any():
                other = int((abs(slope) * (partners & free)).argmax())
            elif partners.any():
                other = int((np.roll(partners, -k).argmax() + k) % len(beta))
            else:
                continue
            stepped = True
            yield (int(k), other) if up[other] else (other, int(k))
        if everyone and not stepped:
            return
        everyone = not stepped


RULES: dict[str, Rule] = {"second-order": second_order, "first-order": first_order, "platt": platt}
