"""A model that is trained but has no support vectors yet, which is all that most scorers need."""

from collections.abc import Callable
from typing import Any, NamedTuple

from svmlib.arrays import Floats, Indices


class Draft(NamedTuple):
    """Machine ``m`` of ``model`` has the ``coefficients[bounds[m]:bounds[m + 1]]``."""

    model: Any
    #: For each coefficient, a row of the training samples that it belongs to.
    rows: Indices
    coefficients: Floats
    bounds: Indices
    #: Gives the model the rest of its fitted attributes.
    keep_vectors: Callable[[], None]

    def completed(self) -> Any:
        self.keep_vectors()
        return self.model
