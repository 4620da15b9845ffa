"""The gapped-subsequence kernel: by its features if they are few, or else pair by pair."""

import functools

import numpy as np

from svmlib import parallel
from svmlib.arrays import EPSILON, Floats, Indices, Samples
from svmlib.compiling import compiled
from svmlib.kernels.combined import TransformedGram
from svmlib.kernels.gram import Gram
from svmlib.kernels.products import LinearGram
from svmlib.kernels.substrings import Text, as_text

#: Up to this many possible subsequences, each string's features are written out.
MOST_FEATURES = 2048
#: Pair by pair the time grows with the square of a string's length, so there is a limit.
LONGEST = 10_000
#: How many strings go through the processor's vector lanes together.
LANES = 64
# Nanoseconds for one cell of the dynamic programme.
_CELL = 0.2


def subsequence_gram(strings: Samples, length: int, decay: float) -> Gram:
    alphabet = np.bincount(as_text(strings).letters, minlength=1).nonzero()[0]
    if max(len(alphabet), 2) ** min(length, 64) > MOST_FEATURES:
        return SubsequenceGram(strings, length, decay)
    features = functools.partial(_features, alphabet=alphabet, length=length, decay=decay)
    return TransformedGram(LinearGram(features(strings)), features)


def _features(strings: Samples, alphabet: Indices, length: int, decay: float) -> Floats:
    text = as_text(strings)
    places = np.full(max(alphabet.max(initial=0), text.letters.max(initial=0)) + 1, -1, np.int32)
    places[alphabet] = np.arange(len(alphabet))
    size = max(len(alphabet), 1)
    features = np.zeros((len(strings), size**length))
    _weigh_subsequences(Text(places[text.letters], text.starts), size, length, decay, features)
    return features


@compiled
def _weigh_subsequences(text: Text, size: int, length: int, decay: float, features: Floats) -> None:
    """Letters are numbered below ``size``, and -1 matches nothing."""
    # The weight so far of each shorter subsequence, as if it stretched to the present letter.
    begun = np.empty((length, features.shape[1] // size))
    for i in range(len(features)):
        begun[:] = 0
        begun[0, 0] = 1
        for letter in text.letters[text.starts[i] : text.starts[i + 1]]:
            count = begun.shape[1]
            for level in range(length, 0, -1):
                longer = features[i] if level == length else begun[level]
                if level < length:
                    for u in range(count * size):
                        longer[u] *= decay
                if letter >= 0:
                    ending = longer[letter * count : (letter + 1) * count]
                    for u in range(count):
                        ending[u] += decay * begun[level - 1, u]
                count //= size


class SubsequenceGram(Gram):
    """Entries by dynamic programming, in time ``length`` times the two strings' lengths."""

    def __init__(self, strings: Samples, length: int, decay: float) -> None:
        self.sources = self.targets = _short_enough(strings)
        self.length, self.decay = min(length, LONGEST + 1), decay
        self.shape = len(strings), len(strings)
        self.nbytes = self.sources.letters.nbytes
        letters = len(self.sources.letters) / len(strings)
        self.cost = 5 + _CELL * self.length * letters**2
        self.rounding = EPSILON * (4 + self.length + letters)

    def against(self, Z: Samples) -> Gram:
        return self._but(targets=_short_enough(Z), shape=(self.shape[0], len(Z)))

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        tile = np.zeros((len(rows), len(columns)))
        heights, widths = _lengths(self.sources, rows), _lengths(self.targets, columns)
        # Strings of like length share the lanes, and no call is long enough to hold up Ctrl-C.
        order = np.argsort(-widths, kind="stable")
        order = order[widths[order] >= self.length]
        while len(order):
            pair = _CELL * self.length * widths[order[0]] * heights.max(initial=self.length)
            pairs = max(1, int(parallel.LONGEST_PIECE / pair))
            lanes, order = np.split(order, [min(LANES, pairs)])
            step = max(1, pairs // len(lanes))
            for top in range(0, len(rows), step):
                parallel.checkpoint()
                down = slice(top, top + step)
                tile[down, lanes] = self._compare(rows[down], self.targets, columns[lanes])
        return tile

    def _compare(self, rows: Indices, targets: Text, columns: Indices) -> Floats:
        return _compare(self.sources, rows, targets, columns, self.length, self.decay)

    def diagonal(self) -> Floats:
        return self._diagonal

    @functools.cached_property
    def _diagonal(self) -> Floats:
        singles = np.arange(self.shape[0])[:, None]
        return np.array([self._compare(one, self.sources, one)[0, 0] for one in singles])


def _lengths(text: Text, chosen: Indices) -> Indices:
    return text.starts[chosen + 1] - text.starts[chosen]


def _short_enough(strings: Samples) -> Text:
    if (longest := max(map(len, strings))) > LONGEST:
        raise ValueError(
            f"A string has {longest:,} letters. With more than {MOST_FEATURES:,} possible "
            f"subsequences the limit is {LONGEST:,}. Cut the strings, or use Spectrum."
        )
    return as_text(strings)


@compiled
def _compare(
    sources: Text, rows: Indices, targets: Text, columns: Indices, length: int, decay: float
) -> Floats:
    """The kernel between ``rows`` and ``columns``, of which the first is the longest."""
    lanes = len(columns)
    values = np.zeros((len(rows), lanes))
    width = targets.starts[columns[0] + 1] - targets.starts[columns[0]]
    if width < length:
        return values
    panel = np.full((width, lanes), -1, np.int32)
    for c in range(lanes):
        first = targets.starts[columns[c]]
        for j in range(targets.starts[columns[c] + 1] - first):
            panel[j, c] = targets.letters[first + j]
    # shared[level, j]: the common subsequences of that many letters in the source so far and the
    # first j letters of the target, each weighted as if it stretched to the end of both.
    shared = np.empty((length, width + 1, lanes))
    shared[0] = 1
    running = np.empty(lanes)
    square = decay**2
    for r in range(len(rows)):
        shared[1:] = 0
        total = values[r]
        for letter in sources.letters[sources.starts[rows[r]] : sources.starts[rows[r] + 1]]:
            shorter = shared[length - 1]
            for j in range(width):
                for c in range(lanes):
                    total[c] += shorter[j, c] * (square if panel[j, c] == letter else 0.0)
            for level in range(length - 1, 0, -1):
                shorter, longer = shared[level - 1], shared[level, 1:]
                running[:] = 0
                for j in range(width):
                    for c in range(lanes):
                        match = shorter[j, c] * (square if panel[j, c] == letter else 0.0)
                        running[c] = decay * running[c] + match
                        longer[j, c] = decay * longer[j, c] + running[c]
    return values
