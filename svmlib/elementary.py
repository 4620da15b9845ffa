"""The exponential and the hyperbolic tangent, for compiled loops. numba vectorises neither."""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir

from svmlib.vectorising import intrinsic

#: How many values :func:`exp2_lanes` takes at once: enough for several registers.
LANES = 16


def _polynomial(degree: int) -> list[float]:
    """Coefficients of ``2 ** x`` on [-½, ½]: Taylor's, with the higher ones folded in."""
    terms = np.array([math.log(2) ** k / math.factorial(k) for k in range(degree + 4)])
    for k in range(degree + 3, degree, -1):
        # Of all polynomials that end in this term, a scaled Chebyshev polynomial stays smallest.
        chebyshev = np.polynomial.chebyshev.cheb2poly(np.eye(k + 1)[k]) * 2.0 ** np.arange(k + 1)
        terms = (terms - terms[k] / chebyshev[k] * chebyshev)[:k]
    return [1.0, *terms[1:].tolist()]


def _horner(builder: Any, coefficients: list[Any], at: Any) -> Any:
    value = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        product = builder.fmul(value, at, flags=["contract"])
        value = builder.fadd(product, coefficient, flags=["contract"])
    return value


def _power_of_two(builder: Any, x: Any, width: int) -> tuple[Any, Any, Any]:
    """``2 ** min(x, 0)`` as ``whole * (1 + fraction * slope)``, where ``whole`` is exact."""
    mantissa, bias, degree = (23, 127.0, 5) if width == 32 else (52, 1023.0, 10)
    real, integer = x.type, ir.IntType(width)
    if isinstance(real, ir.VectorType):
        integer = ir.VectorType(integer, real.count)
    x = builder.select(builder.fcmp_ordered("<", real(-bias), x), x, real(-bias))
    x = builder.select(builder.fcmp_ordered("<", x, real(0.0)), x, real(0.0))
    # Adding a number this large rounds x to a whole number, and leaves that in the low bits.
    rounder = real(1.5 * 2**mantissa + bias)
    rounded = builder.fadd(x, rounder)
    fraction = builder.fsub(x, builder.fsub(rounded, rounder))
    whole = builder.bitcast(builder.shl(builder.bitcast(rounded, integer), integer(mantissa)), real)
    terms = [real(coefficient) for coefficient in _polynomial(degree)[1:]]
    # The even and the odd terms are two short chains that the processor runs side by side.
    chains = [_horner(builder, terms[k::2], builder.fmul(fraction, fraction)) for k in (0, 1)]
    return whole, fraction, _horner(builder, chains, fraction)


def _exp2(builder: Any, x: Any, width: int) -> Any:
    whole, fraction, slope = _power_of_two(builder, x, width)
    return builder.fmul(whole, _horner(builder, [whole.type(1.0), slope], fraction))


@intrinsic
def exp2(context: Any, exponent: Any) -> Any:
    """``2 ** min(exponent, 0)`` to the precision of its type, in arithmetic that vectorises."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _exp2(builder, arguments[0], exponent.bitwidth)

    return exponent(exponent), generate


@intrinsic
def exp2_lanes(context: Any, values: Any, first: Any) -> Any:
    """:func:`exp2` of ``values[first : first + LANES]``, in place. It checks no bounds.

    Left to itself, the compiler takes one register at a time, and the processor waits for it.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(values)(context, builder, arguments[0])
        lanes = ir.VectorType(context.get_value_type(values.dtype), LANES)
        place = builder.bitcast(builder.gep(array.data, [arguments[1]]), lanes.as_pointer())
        powers = _exp2(builder, builder.load(place, align=4), values.dtype.bitwidth)
        builder.store(powers, place, align=4)

    return numba.void(values, numba.intp), generate


@intrinsic
def tanh(context: Any, value: Any) -> Any:
    """The hyperbolic tangent, from ``exp(-2 |value|) - 1`` so that nothing cancels near zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (x,) = arguments
        real, negative = x.type, builder.fcmp_ordered("<", x, x.type(0))
        size = builder.select(negative, builder.fneg(x), x)
        exponent = builder.fmul(size, real(-2 / math.log(2)))
        whole, fraction, slope = _power_of_two(builder, exponent, value.bitwidth)
        less_one = [builder.fsub(whole, real(1)), builder.fmul(whole, slope)]
        change = _horner(builder, less_one, fraction)
        ratio = builder.fdiv(change, builder.fadd(change, real(2)))
        signed = builder.select(negative, ratio, builder.fneg(ratio))
        return builder.select(builder.fcmp_ordered("==", x, x), signed, x)  # NaN stays NaN

    return value(value), generate
