"""What passes between a search and its estimator: a fold goes in, and drafts come out."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

from svmlib.arrays import Floats, Indices
from svmlib.estimators.training_set import TrainingSet
from svmlib.kernels.gram import Gram

Result = TypeVar("Result")


class Fold(NamedTuple):
    """Makes a fit one fold of a search."""

    #: Gives the points' Gram matrix, if the search has stored one.
    lend: Callable[[TrainingSet], Gram | None]
    #: What a fit on the same rows with another γ has worked out, by the function that did it.
    known: dict[Any, Any]


def once(fold: Fold | None, function: Callable[..., Result], *arguments: Any) -> Result:
    """``function(*arguments)``, which must be the same whenever this ``fold`` asks for it."""
    known = fold.known if fold else {}
    if function not in known:
        known[function] = function(*arguments)
    return cast(Result, known[function])


class Draft(NamedTuple):
    """A model that is trained but has no support vectors yet, which is all that most scorers need.

    Its machine ``m`` has the ``coefficients[bounds[m]:bounds[m + 1]]``.
    """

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
