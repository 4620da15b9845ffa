"""The array types that the rest of the library passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config

Floats: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[np.bool_]
#: One sample a row: a dense array, a CSR matrix, or a 1-D array of objects such as strings.
Samples: TypeAlias = Any

EPSILON = float(np.finfo(np.float64).eps)
FLOAT32_EPSILON = float(np.finfo(np.float32).eps)

# glibc hands freed memory back to the system once it is twice the largest block that it has seen
# freed. Paging that in again can double a small fit, so it is shown a large block, never touched.
np.empty(30 * 2**20, np.uint8)


def as_csr(matrix: Any) -> Any:
    """``matrix`` in the sparse container that scikit-learn is set to return."""
    arrays = get_config().get("sparse_interface") == "sparray"
    return (sparse.csr_array if arrays else sparse.csr_matrix)(matrix)


def as_dense(matrix: Any) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def order_of(codes: Indices) -> Indices:
    """A stable arg-sort of integers from zero up. numpy sorts the narrow types in linear time."""
    return codes.astype(np.min_scalar_type(codes.max(initial=0))).argsort(kind="stable")
