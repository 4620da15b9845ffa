"""Gram matrices made of other Gram matrices. Weighted sums go to the parts wherever they can."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from svmlib import parallel
from svmlib.arrays import Floats, Indices, Samples
from svmlib.kernels.gram import Gram

# Each tile costs several calls from Python for each part, so it is larger than a plain kernel's.
TILE_HEIGHT, TILE_ENTRIES = 512, 2**18
#: The side of the largest square that the parts evaluate whole: a solver's largest block.
LARGEST_SQUARE = 2048


class ConstantGram(Gram):
    """Entries that are all ``value``."""

    cost, rounding, cacheable = 0.1, 0.0, False

    def __init__(self, n: int, value: float) -> None:
        self.shape, self.value = (n, n), float(value)

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        return np.full((len(rows), len(columns)), self.value)

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        return np.full(len(columns), self.value * weights.sum())

    def diagonal(self) -> Floats:
        return np.full(self.shape[0], self.value)

    def against(self, Z: Samples) -> Gram:
        return self._but(shape=(self.shape[0], Z.shape[0]))

    @property
    def rank(self) -> int:
        return 1


class CombinedGram(Gram):
    """A subclass says how the parts' entries combine, by overwriting the first part's."""

    #: How many times over the parts' rounding errors can show in an entry.
    gain = 1

    def __init__(self, *parts: Gram) -> None:
        self._adopt(*parts)

    def _adopt(self, *parts: Gram) -> None:
        self.parts, self.shape = parts, parts[0].shape
        self.dtype = np.result_type(*(part.dtype for part in parts)).type
        self.cost = sum(part.cost + 0.1 for part in parts)
        self.rounding = self.gain * max(part.block_rounding for part in parts)
        self.rounding += float(np.finfo(self.dtype).eps)
        self.nbytes = sum(part.nbytes for part in parts)

    def combine(self, *entries: Floats) -> Floats:
        return entries[0]

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        first, *others = (part.block(rows, columns) for part in self.parts)
        return self._quietly(first.astype(self.dtype, copy=False), *others)

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        # A part evaluates only half of a whole square. In float32 there is room for one of each.
        whole = rows is columns and self.dtype is np.float32
        most = LARGEST_SQUARE**2 if whole else TILE_ENTRIES
        if out is None and len(rows) * len(columns) <= most:
            return self.tile(rows, columns)
        return super().block(rows, columns, out)

    def _each_tile(
        self, rows: Indices, columns: Indices, use: Callable[[slice, slice, Floats], None]
    ) -> None:
        width = TILE_ENTRIES // min(max(len(rows), 16), TILE_HEIGHT)

        def strip(left: int) -> None:
            across = slice(left, left + width)
            for top in range(0, len(rows), TILE_HEIGHT):
                down = slice(top, top + TILE_HEIGHT)
                use(down, across, self.tile(rows[down], columns[across]))

        parallel.share(strip, range(0, len(columns), width))

    def _quietly(self, *entries: Floats) -> Floats:
        # Solvers and predictions report an overflow in their own words.
        with np.errstate(over="ignore", invalid="ignore"):
            return self.combine(*entries)

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        return super().apply(weights.astype(self.dtype, copy=False), rows, columns)

    def diagonal(self) -> Floats:
        return self._diagonal

    @functools.cached_property
    def _diagonal(self) -> Floats:
        return self._quietly(*(part.diagonal().copy() for part in self.parts))

    def asymmetry(self) -> float:
        return max(part.asymmetry() for part in self.parts)

    def against(self, Z: Samples) -> Gram:
        return self._of(part.against(Z) for part in self.parts)

    @functools.cached_property
    def rough(self) -> Gram:
        parts = tuple(part.rough for part in self.parts)
        if parts == self.parts or not self.suits_float32():
            return self
        return self._of(parts, _diagonal=self.diagonal())

    def _of(self, parts: Iterable[Gram], **changes: Any) -> Self:
        """The same combination of other parts."""
        other = self._but()
        for remembered in "rough", "_diagonal":
            vars(other).pop(remembered, None)
        other._adopt(*parts)
        vars(other).update(changes)
        return other


class ProductOfGrams(CombinedGram):
    """The entrywise product of two matrices."""

    gain = 2

    def combine(self, *entries: Floats) -> Floats:
        return np.multiply(entries[0], entries[1], out=entries[0])

    @property
    def rank(self) -> int:
        return min(math.prod(part.rank for part in self.parts), self.shape[0])


class PowerOfGram(CombinedGram):
    """Each entry of a matrix to a positive whole power."""

    def __init__(self, part: Gram, exponent: int) -> None:
        self.exponent = self.gain = int(exponent)
        super().__init__(part)

    def combine(self, *entries: Floats) -> Floats:
        # By squaring, which is many times faster than numpy's power.
        result = entries[0].copy() if self.exponent.bit_count() > 1 else entries[0]
        for bit in f"{self.exponent:b}"[1:]:
            result *= result
            if bit == "1":
                result *= entries[0]
        return result

    @property
    def rank(self) -> int:
        rank, n = self.parts[0].rank, self.shape[0]
        return n if rank >= n else min(math.comb(rank + self.exponent - 1, self.exponent), n)


class LinearCombination(CombinedGram):
    """A combination whose weighted sums are that combination of the parts' weighted sums."""

    def _adopt(self, *parts: Gram) -> None:
        super()._adopt(*parts)
        self.cacheable = any(part.cacheable for part in parts)
        if self.cacheable:  # the other parts add next to nothing to a weighted sum
            self.cost = sum(part.cost for part in parts if part.cacheable)

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        return self._quietly(*(part.apply(weights, rows, columns) for part in self.parts))

    @property
    def rank(self) -> int:
        return min(sum(part.rank for part in self.parts), self.shape[0])


class SumOfGrams(LinearCombination):
    """The sum of two matrices."""

    def combine(self, *entries: Floats) -> Floats:
        return np.add(entries[0], entries[1], out=entries[0])


class ScaledGram(LinearCombination):
    """A matrix times a non-negative number."""

    def __init__(self, part: Gram, weight: float) -> None:
        super().__init__(part)
        self.weight = float(weight)

    def combine(self, *entries: Floats) -> Floats:
        return np.multiply(entries[0], self.weight, out=entries[0])

    def features(self, rows: Indices) -> Floats | None:
        Z = self.parts[0].features(rows)
        return None if Z is None else math.sqrt(self.weight) * Z


class TransformedGram(LinearCombination):
    """The matrix of samples that went through ``transform``, as new samples must."""

    def __init__(self, part: Gram, transform: Callable[[Samples], Samples]) -> None:
        super().__init__(part)
        self.transform = transform

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        return self.parts[0].block(rows, columns, out)

    def against(self, Z: Samples) -> Gram:
        return super().against(self.transform(Z))

    def features(self, rows: Indices) -> Floats | None:
        return self.parts[0].features(rows)


class ModulatedGram(LinearCombination):
    """Entries ``g(x) k(x, z) g(z)``, where ``factors`` holds ``g`` of the row samples."""

    def __init__(self, part: Gram, factors: Floats, g: Callable[[Samples], Floats]) -> None:
        super().__init__(part)
        self.left, self.right, self.g = factors, factors, g

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        tile = self.parts[0].block(rows, columns)
        with np.errstate(over="ignore", invalid="ignore"):
            tile *= self.left[rows, None].astype(self.dtype)
            tile *= self.right[columns].astype(self.dtype)
        return tile

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        return self.parts[0].apply(weights * self.left[rows], rows, columns) * self.right[columns]

    @functools.cached_property
    def _diagonal(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.left * self.parts[0].diagonal() * self.left

    def against(self, Z: Samples) -> Gram:
        return self._of([self.parts[0].against(Z)], right=self.g(Z))

    def suits_float32(self) -> bool:
        sizes = abs(self.left[self.left != 0])
        return bool(((sizes > 1e-6) & (sizes < 1e6)).all()) and super().suits_float32()

    def features(self, rows: Indices) -> Floats | None:
        Z = self.parts[0].features(rows)
        return None if Z is None else self.left[rows, None] * Z
