"""The tricks that let compiled loops use the processor's vector lanes.

numba vectorises neither a sum nor an arg-max over floats. The helpers here do, so that the loops
which call them can stay plain.
"""

from collections.abc import Callable
from typing import Any

import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import cgutils

intrinsic: Callable[[Any], Callable[..., Any]] = numba.extending.intrinsic
#: An index that is cast to this is spared the test for a negative one, which stops vectorising.
unsigned = np.uintp
#: An arg-max carries its index in the lowest bits of the score. By the score's width, that leaves
#: room for this many candidates.
MOST_CANDIDATES = {32: 2**12, 64: 2**14}
#: The side of the square that :func:`mirror_square` moves.
SQUARE = 8


def _widest(a: Any, b: Any) -> Any:
    return numba.float32 if a == b == numba.float32 else numba.float64


@intrinsic
def larger(context: Any, a: Any, b: Any) -> Any:
    """``max(a, b)`` for floats that are known not to be NaN."""
    real = _widest(a, b)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        maximum = builder.module.declare_intrinsic(
            "llvm.maxnum", [kind], ir.FunctionType(kind, [kind, kind])
        )
        return builder.call(maximum, arguments, fastmath=("nnan", "nsz"))

    return real(real, real), generate


@intrinsic
def plus(context: Any, total: Any, term: Any) -> Any:
    """``total + term`` in a running sum that may be reordered, so that its loop vectorises."""
    real = _widest(total, term)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc", "contract"])

    return real(real, real), generate


def _limit(name: str) -> Callable[..., Any]:
    """A field of ``np.finfo`` as a constant. numba would compile the whole record, twice over."""

    def limit(context: Any, like: Any) -> Any:
        real = getattr(like, "dtype", like)
        value = float(getattr(np.finfo(real.name), name))
        return real(like), lambda context, *_: context.get_constant(real, value)

    return intrinsic(limit)


#: The lowest and the smallest normal number in the precision of a number or an array.
lowest_like, tiniest_like = _limit("min"), _limit("tiny")


@intrinsic
def tagged(context: Any, score: Any, index: Any) -> Any:
    """A finite ``score`` with ``index`` in its lowest bits, so that a maximum tells who won."""
    width = score.bitwidth
    integer, tiny = ir.IntType(width), float(np.finfo(score.name).tiny)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, tag = arguments
        # Away from zero, a tag cannot be mistaken for a subnormal number and flushed.
        away = builder.fadd(value, value.type(4 * tiny), flags=["contract"])
        bits = builder.bitcast(away, integer)
        bits = builder.or_(builder.and_(bits, integer(-MOST_CANDIDATES[width])), tag)
        return builder.bitcast(bits, value.type)

    return score(score, numba.types.Integer.from_bitwidth(width)), generate


@intrinsic
def tag_of(context: Any, score: Any) -> Any:
    """The index that :func:`tagged` put in ``score``."""
    width = score.bitwidth
    integer = ir.IntType(width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], integer)
        return builder.and_(bits, integer(MOST_CANDIDATES[width] - 1))

    return numba.types.Integer.from_bitwidth(width)(score), generate


@intrinsic
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line at a tuple ``index``, without waiting. Any place is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts, integer = context.make_array(array)(context, builder, arguments[0]), ir.IntType(32)
        place = cgutils.unpack_tuple(builder, arguments[1])
        entry = cgutils.get_item_pointer(context, builder, array, parts, place)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, integer, integer, integer])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # To be read, to be kept near, and as data.
        builder.call(hint, [builder.bitcast(entry, cgutils.voidptr_t), *map(integer, (0, 3, 1))])

    return numba.void(array, index), generate


@intrinsic
def mirror_square(context: Any, matrix: Any, r: Any, c: Any) -> Any:
    """Write the transpose of the square at ``matrix[r, c]`` to ``matrix[c, r]``.

    Nothing checks that the squares lie within the matrix.
    """
    if matrix.layout != "C":
        return None  # numba then reports that no signature matches

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, (r, c) = context.make_array(matrix)(context, builder, arguments[0]), arguments[1:]
        lanes, half = ir.VectorType(context.get_data_type(matrix.dtype), SQUARE), SQUARE // 2

        def rows(top: Any, left: Any) -> Any:
            for k in range(SQUARE):
                corner = [builder.add(top, top.type(k)), left]
                entry = cgutils.get_item_pointer(context, builder, matrix, array, corner)
                yield builder.bitcast(entry, lanes.as_pointer())

        def zipped(a: Any, b: Any, first: int) -> Any:
            order = [first + k // 2 + k % 2 * SQUARE for k in range(SQUARE)]
            return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), SQUARE)(order))

        square = [builder.load(row, align=1) for row in rows(r, c)]
        for _ in range(SQUARE.bit_length() - 1):  # each perfect shuffle moves one bit of the index
            couples = zip(square[:half], square[half:], strict=True)
            square = [zipped(a, b, first) for a, b in couples for first in (0, half)]
        for values, row in zip(square, rows(c, r), strict=True):
            builder.store(values, row, align=1)

    return numba.void(matrix, numba.intp, numba.intp), generate
