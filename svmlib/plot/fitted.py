"""Questions put to any fitted model, through its pipeline or search. Nothing here draws."""

import sys
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from svmlib.arrays import as_dense
from svmlib.plot.geometry import as_points

# Contours interpolate a decision value well from a coarse grid. Bare labels need a fine one.
_VALUE_GRID, _LABEL_GRID = 120, 360


class Field(NamedTuple):
    """A model on a grid: decision values, or, where ``classes`` is set, predicted labels."""

    x1: np.ndarray
    x2: np.ndarray
    values: np.ndarray
    classes: np.ndarray | None


def evaluate(model: Any, ax: Axes) -> Field:
    """The model on a grid over the axes' view."""
    classes, function = None, model
    if not callable(model):
        check_is_fitted(model)
        if is_regressor(model):
            raise ValueError(f"{type(model).__name__} is a regressor, and has no classes to draw.")
        if (d := getattr(model, "n_features_in_", 2)) != 2:
            raise ValueError(f"Only two features can be drawn, but the model was fitted on {d}.")
        classes = getattr(model, "classes_", np.array([-1, 1]))
        if len(classes) == 2 and hasattr(model, "decision_function"):
            classes, function = None, model.decision_function
        else:
            function = model.predict
    size = _VALUE_GRID if classes is None else _LABEL_GRID
    x1, x2 = np.meshgrid(np.linspace(*ax.get_xlim(), size), np.linspace(*ax.get_ylim(), size))
    values = np.asarray(function(with_feature_names(model, np.c_[x1.ravel(), x2.ravel()])))
    if values.size != x1.size:
        raise ValueError(f"The model gave shape {values.shape} for {x1.size} points, not one each.")
    return Field(x1, x2, values.reshape(x1.shape), classes)


def with_feature_names(model: Any, X: np.ndarray) -> Any:
    """``X`` as a data frame if the model was fitted on one, since it may select by name."""
    if not hasattr(model, "feature_names_in_"):
        return X
    frames = sys.modules.get("pandas") or sys.modules.get("polars")
    columns = dict(zip(model.feature_names_in_, X.T, strict=True))
    return frames.DataFrame(columns) if frames else X


def final_step(model: Any) -> Any:
    """The estimator that decides, inside any pipelines and searches."""
    if isinstance(model, Pipeline):
        return final_step(model[-1])
    return final_step(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def is_svm_classifier(machine: Any) -> bool:
    return _has_ancestor_named(machine, ("SVC", "SVCCV"))


def is_svm_regressor(machine: Any) -> bool:
    return _has_ancestor_named(machine, ("SVR", "SVRCV"))


def _has_ancestor_named(machine: Any, endings: tuple[str, ...]) -> bool:
    """By name, so that other libraries' machines count too."""
    return any(kind.__name__.endswith(endings) for kind in type(machine).__mro__)


def are_training_points(model: Any, X: ArrayLike) -> bool:
    """Whether the rows that ``support_`` names are the model's support vectors."""
    machine = final_step(model)
    xy = as_points(X)
    if not hasattr(machine, "support_") or np.any(machine.support_ >= len(xy)):
        return False
    rows = xy[machine.support_]
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline) and len(model) > 1 and len(rows):
        rows = model[:-1].transform(with_feature_names(model, rows))
    stored = getattr(machine, "support_vectors_", None)
    # A model with a callable kernel keeps no vectors to compare with.
    if stored is None or np.shape(stored) != np.shape(rows) or not len(machine.support_):
        return True
    return np.allclose(as_dense(rows), as_dense(stored), atol=1e-6)
