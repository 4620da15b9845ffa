"""Imports that need one of svmlib's optional extras."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def extra(name: str) -> Iterator[None]:
    """If a package imported inside is missing, say that the extra ``name`` brings it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}. This part of svmlib needs the extra svmlib[{name}]. "
            f'In a clone of svmlib, run: pip install ".[{name}]"',
            name=error.name,
        ) from error
