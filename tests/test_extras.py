import importlib
import sys

import pytest


@pytest.mark.parametrize(
    ("package", "missing", "extra"),
    [
        ("plot", "ipywidgets", "plot"),
        ("show", "IPython", "plot"),
        ("symbolic", "sympy", "symbolic"),
    ],
)
def test_a_missing_package_names_its_extra(monkeypatch, package, missing, extra):
    for name in [name for name in sys.modules if name.startswith(f"svmlib.{package}")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(ModuleNotFoundError, match=rf"{missing}.*svmlib\[{extra}\]"):
        importlib.import_module(f"svmlib.{package}")
