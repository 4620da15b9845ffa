"""Gram matrices that are never stored whole: all that a solver sees of a kernel and its data."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from svmlib import parallel
from svmlib.arrays import EPSILON, Floats, Indices, Samples

TILE = 256
#: The least relative difference between entries that float32 keeps to about three digits.
LEAST_CONTRAST = 1e-4


class Held(NamedTuple):
    """An array that has every entry of a Gram matrix, and each point's place in it."""

    matrix: Floats
    points: Indices


class Gram:
    """The matrix ``K[r, c] = k(x_r, z_c)``, evaluated a tile at a time.

    A subclass sets ``shape`` and defines :meth:`tile` and :meth:`against`. Rows and columns are
    always given as arrays of indices.
    """

    shape: tuple[int, int]
    dtype: Any = np.float64
    #: Roughly the nanoseconds that one entry takes. It decides what is cached and threaded.
    cost: float = 20.0
    #: The error of an entry, relative to ``sqrt(K[r, r] * K[c, c])``.
    rounding: float = 4 * EPSILON
    #: How far a user's kernel is from symmetric, which is an error where a block is mirrored.
    skew: float = 0.0
    #: The memory that the samples take.
    nbytes: int = 0
    #: False if storing rows would not help: they are stored already, or :meth:`apply` needs none.
    cacheable: bool = True
    #: Whether a square :meth:`block` evaluates only one half, and mirrors it.
    mirrors: bool = False
    #: The most entries that :meth:`tile` is asked for.
    tile_entries: int = TILE**2

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        """A small block, as a new array, computed on the caller's thread."""
        raise NotImplementedError

    def against(self, Z: Samples) -> "Gram":
        """The matrix between the same row samples and the column samples ``Z``."""
        raise NotImplementedError

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        """``K[rows][:, columns]``."""
        block = np.empty((len(rows), len(columns)), self.dtype) if out is None else out

        def store(down: slice, across: slice, tile: Floats) -> None:
            block[down, across] = tile

        self._each_tile(rows, columns, store)
        return block

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        """``weights @ K[rows][:, columns]``."""
        sums = np.zeros(len(columns))

        def add(down: slice, across: slice, tile: Floats) -> None:
            sums[across] += weights[down] @ tile

        self._each_tile(rows, columns, add)
        return sums

    def _each_tile(
        self, rows: Indices, columns: Indices, use: Callable[[slice, slice, Floats], None]
    ) -> None:
        most, longest = self.tile_entries, 16 * TILE  # a thin tile is made the longer
        width = min(max(most // max(len(rows), 1), TILE), longest)
        height = min(most // min(max(len(columns), 1), width), longest)

        def strips(first: int, last: int) -> None:
            for left, top in itertools.product(
                range(first, last, width), range(0, len(rows), height)
            ):
                parallel.checkpoint()
                down, across = slice(top, top + height), slice(left, left + width)
                use(down, across, self.tile(rows[down], columns[across]))

        parallel.split(strips, len(columns), width, len(rows) * self.cost)

    def diagonal(self) -> Floats:
        """``K[i, i]`` for every ``i``."""
        runs = np.array_split(
            np.arange(self.shape[0]), self.shape[0] * 1024 // self.tile_entries + 1
        )
        return np.concatenate([self.tile(run, run).diagonal() for run in runs])

    @property
    def rough(self) -> "Gram":
        """The same matrix with cheaper and less accurate entries, or itself."""
        return self

    def suits_float32(self) -> bool:
        """Whether the entries are in its range, and a sample of them differ by more than it blurs.

        Where they hardly differ, rounding is within any ``tol``, but it would scramble the order of
        a machine's values, on which rankings and probabilities rest.
        """
        if not 1e-12 < abs(self.diagonal()).max() < 1e12:
            return False
        some = np.arange(0, self.shape[0], self.shape[0] // 12 + 1)
        K = self.block(some, some)
        distinct = abs(K - K.diagonal()) >= LEAST_CONTRAST * abs(K.diagonal())
        return 2 * int(np.count_nonzero(distinct)) > K.size

    @property
    def block_rounding(self) -> float:
        """As ``rounding``, for the entries of a :meth:`block`, which may be the rougher."""
        return self.rounding + self.skew

    @property
    def held(self) -> Held | None:
        """Where the entries are, if all of them are in memory."""
        return None

    @property
    def origin(self) -> Floats | None:
        """If the samples were centred in a way that moves the intercept, each one's ``k(x, 0)``."""
        return None

    @property
    def rank(self) -> int:
        """An upper bound on the rank."""
        return self.shape[0]

    def features(self, rows: Indices) -> Floats | None:
        """The matrix ``Z`` with ``Z @ Z.T == K[rows][:, rows]``, if the kernel has it to hand."""
        return None

    def asymmetry(self) -> float:
        """The largest ``|K - K.T|`` found, over the largest entry. A user's matrix may have any."""
        return 0.0

    def _but(self, **changes: Any) -> Self:
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed
