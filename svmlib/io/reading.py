"""LIBSVM's text as a model's contents. Memory follows what a file has, not what it declares."""

import re
import reprlib
import warnings
from collections.abc import Collection, Iterator
from itertools import filterfalse
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn, TextIO

import numpy as np
from scipy import sparse

from svmlib.arrays import Floats, Indices
from svmlib.estimators.classification import MOST_PAIRED_CLASSES
from svmlib.io.contents import KERNEL_TYPES, LABELS, LARGEST_SIZE, SVM_TYPES, Contents

NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
FEATURE = re.compile(rf"[0-9]++:{NUMBER.pattern}")
KEYWORDS = {
    name.lower(): name
    for names in (
        ("svm_type", "kernel_type", "nr_class", "total_sv", "rho", "label", "nr_sv", "SV"),
        *SVM_TYPES.values(),
        *KERNEL_TYPES.values(),
    )
    for name in names
}
SIZES = range(LARGEST_SIZE + 1)
DENSITY_MARKS = 10


def read(path: str | PathLike[str], first_index: int) -> Contents:
    with Path(path).open(encoding="utf-8-sig", errors="replace") as stream:
        lines = _Lines(stream, str(path))
        header = _Header(lines)
        svm_type = header.choice("svm_type", SVM_TYPES)
        kernel_type = header.choice("kernel_type", KERNEL_TYPES)
        parameters = {name: header.parameter(name) for name in KERNEL_TYPES[kernel_type]}
        classifier = svm_type.endswith("svc")
        most_classes = MOST_PAIRED_CLASSES if classifier else 2
        classes = int(header.whole("nr_class", 1, range(2, most_classes + 1))[0])
        total = int(header.whole("total_sv", 1, SIZES)[0])
        machines = classes * (classes - 1) // 2
        rho = header.numbers("rho", machines)
        groups = header.groups(classes, total) if classifier else ()
        probability = {
            name: header.numbers(name, DENSITY_MARKS if svm_type == "one_class" else machines)
            for name in SVM_TYPES[svm_type]
            if header.lines.keys() & SVM_TYPES[svm_type]
        }
        header.words("SV", 0)
        precomputed = kernel_type == "precomputed"
        body = _vectors(lines, total, classes - 1, None if precomputed else first_index)
    return Contents(svm_type, kernel_type, parameters, rho, *body, probability, *groups)


class _Lines:
    """The words of each line that has any, and errors that say which line is at fault."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self.numbered = enumerate(stream, 1)
        self.name = name
        self.number, self.text = 1, ""

    def __iter__(self) -> Iterator[list[str]]:
        for number, text in self.numbered:
            if words := text.split():
                self.number, self.text = number, text
                yield words

    def fail(self, reason: str) -> NoReturn:
        raise ValueError(f"{self.name}, line {self.number}: {reason}")

    def match(self, words: list[str], pattern: re.Pattern[str], what: str) -> None:
        for word in filterfalse(pattern.fullmatch, words):
            self.fail(f"expected {what}, but found {reprlib.repr(word)}.")

    def finite(self, words: list[str]) -> Floats:
        numbers = np.array(words, float)
        if not np.isfinite(numbers).all():
            self.fail(f"{reprlib.repr(words[np.isfinite(numbers).argmin()])} overflows float64.")
        return numbers

    def whole(self, numbers: Floats, allowed: range, what: str) -> Indices:
        wrong = (numbers < allowed[0]) | (numbers > allowed[-1]) | (numbers % 1 != 0)
        if wrong.any():
            span = f"a whole number from {allowed[0]:,} to {allowed[-1]:,}"
            expected = span if allowed[0] < allowed[-1] else allowed[0]
            self.fail(f"{what} must be {expected}, but is {numbers[wrong][0]:.15g}.")
        return numbers.astype(np.int64)


class _Header:
    """The lines down to ``SV``, in any order. Asking for one points errors at it."""

    def __init__(self, lines: _Lines) -> None:
        self.file = lines
        self.lines: dict[str, tuple[int, list[str]]] = {}
        for first, *words in lines:
            name = KEYWORDS.get(first.lower())
            if name is None:
                lines.fail(self._unknown(first))
            if name in self.lines:
                lines.fail(f"{name} was given already, on line {self.lines[name][0]}.")
            self.lines[name] = lines.number, words
            if name == "SV":
                return
        lines.fail("the file ends before the line 'SV'. It is cut short, or is not a model.")

    def _unknown(self, word: str) -> str:
        if word.lower() == "solver_type":
            return "this is a LIBLINEAR model, not a LIBSVM model."
        if self.lines:
            return f"{reprlib.repr(word)} is not a keyword of a LIBSVM model's header."
        return f"a LIBSVM model is UTF-8 text that starts with svm_type, not {reprlib.repr(word)}."

    def words(self, name: str, count: int) -> list[str]:
        self.file.number, words = self.lines.get(name, self.lines["SV"])
        if name not in self.lines:
            self.file.fail(f"the header ends without a line for {name}.")
        if len(words) != count:
            self.file.fail(f"{name} needs {count} value{'s' * (count != 1)}, but has {len(words)}.")
        return words

    def choice(self, name: str, choices: Collection[str]) -> str:
        (word,) = self.words(name, 1)
        if word.lower() not in choices:
            self.file.fail(f"{name} is {reprlib.repr(word)}, not one of {', '.join(choices)}.")
        return word.lower()

    def numbers(self, name: str, count: int) -> Floats:
        words = self.words(name, count)
        self.file.match(words, NUMBER, f"a finite number for {name}")
        return self.file.finite(words)

    def whole(self, name: str, count: int, allowed: range) -> Indices:
        return self.file.whole(self.numbers(name, count), allowed, name)

    def parameter(self, name: str) -> float:
        if name == "degree":
            return int(self.whole(name, 1, range(LABELS.stop))[0])
        value = float(self.numbers(name, 1)[0])
        if name == "gamma" and value < 0:
            self.file.fail(f"gamma must not be negative, but is {value:g}.")
        return value

    def groups(self, classes: int, total: int) -> tuple[Indices, Indices]:
        labels = self.whole("label", classes, LABELS)
        if len(set(labels)) < classes:
            self.file.fail("a label is listed twice.")
        counts = self.whole("nr_sv", classes, SIZES)
        if counts.sum() != total:
            self.file.fail(f"nr_sv adds up to {counts.sum()}, but total_sv is {total}.")
        return labels, counts


def _vectors(lines: _Lines, total: int, rows: int, first_index: int | None) -> tuple[Floats, Any]:
    """The coefficients and the vectors. With no ``first_index``, the kernel is precomputed."""
    coefficients: list[Floats] = []
    columns, values, ends = [np.empty(0, int)], [np.empty(0)], []
    spaced = True
    for words in lines:
        if len(coefficients) == total:
            lines.fail(f"total_sv is {total}, but the file goes on.")
        if len(words) < rows:
            lines.fail(f"a support vector needs {rows} coefficients, but this has {len(words)}.")
        lines.match(words[:rows], NUMBER, "a finite coefficient")
        lines.match(words[rows:], FEATURE, "index:value with a finite value")
        numbers = lines.finite(lines.text.replace(":", " ").split())
        coefficients.append(numbers[:rows])
        values.append(numbers[rows + 1 :: 2])
        columns.append(_columns(lines, numbers[rows::2], values[-1], first_index))
        ends.append(0 if first_index is None else columns[-1].max(initial=-1) + 1)
        if lines.text.endswith("\n"):
            spaced &= lines.text.endswith(" \n")
        elif len(coefficients) == total:
            _check_last_line(lines, ends, spaced)
    if len(coefficients) < total:
        lines.fail(f"the file is cut short, after {len(coefficients)} of {total} support vectors.")
    packed = np.reshape(coefficients, (total, rows)).T
    indices = np.concatenate(columns)
    if first_index is None:
        return packed, indices
    starts = np.cumsum([len(row) for row in columns])
    shape = total, max([1, *ends])
    return packed, sparse.csr_array((np.concatenate(values), indices, starts), shape)


def _columns(lines: _Lines, indices: Floats, values: Floats, first_index: int | None) -> Indices:
    """The columns of ``X`` that one support vector uses."""
    if first_index is None:
        if indices.tolist() != [0]:
            lines.fail("a precomputed kernel's support vector must be 0:serial number, alone.")
        return lines.whole(values, SIZES[1:], "a serial number") - 1
    if len(indices) and indices[0] < first_index:
        lines.fail("there is a feature 0. If that is the first column, pass zero_based=True.")
    if (indices[1:] <= indices[:-1]).any():
        lines.fail("the indices of a support vector must increase.")
    return lines.whole(indices, SIZES[first_index:], "a feature's index") - first_index


def _check_last_line(lines: _Lines, ends: list[int], spaced: bool) -> None:
    """Judge a last line with no line break by the others: where they end, and if in a space."""
    *others, last = ends
    has_space = lines.text[-1].isspace()
    remedy = "If the file is whole, end it with a line break."
    if last < min(others, default=0) or (others and spaced and not has_space):
        lines.fail(f"the file seems to be cut short in the middle of this line. {remedy}")
    if not (has_space and others and last == max(others)):
        warnings.warn(
            f"{lines.name}, line {lines.number}: the last line may be cut short. {remedy}",
            stacklevel=5,
        )
