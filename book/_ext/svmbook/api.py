"""The ``api`` directive: a table of some public names, and then each one's docstring.

.. code-block:: rst

    .. api:: svmlib.kernels

        Linear RBF
"""

import importlib
import inspect

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective


def members(kind: type) -> list[str]:
    """The documented methods and properties that svmlib gives a class, and no other entry shows."""
    public = importlib.import_module(".".join(kind.__module__.split(".")[:2])).__all__
    found = {}
    for owner in kind.__mro__:
        if owner is not kind and owner.__name__ in public:
            break
        for name, member in vars(owner).items():
            # Behind a property, a cached property or scikit-learn's available_if.
            for holder in "fget", "func", "fn":
                member = getattr(member, holder, member)
            if inspect.isfunction(member) and member.__module__.startswith("svmlib"):
                found[name] = found.get(name) or member.__doc__
    return [name for name, doc in found.items() if doc and (name[0] != "_" or name == "__call__")]


class Api(SphinxDirective):
    required_arguments, has_content = 1, True

    def run(self) -> list[nodes.Node]:
        module = importlib.import_module(self.arguments[0])
        names = " ".join(self.content).split()
        lines = [f".. currentmodule:: {module.__name__}", ""]
        if len(names) > 2:
            lines += [".. autosummary::", "   :nosignatures:", "", *(f"   {n}" for n in names), ""]
        for name in names:
            if not inspect.isclass(kind := getattr(module, name)):
                lines += [f".. autofunction:: {name}", ""]
                continue
            lines += [f".. autoclass:: {name}"]
            lines += [f"   :members: {', '.join(shown)}", ""] if (shown := members(kind)) else [""]
        return self.parse_text_to_nodes("\n".join(lines))


def resolve_in_svmlib(
    app: Sphinx, env: BuildEnvironment, link: pending_xref, text: nodes.Element
) -> nodes.Element | None:
    """Let ``SVC`` in a subpackage's docstring mean ``svmlib.SVC``."""
    if link.get("refdomain") != "py":
        return None
    target = f"svmlib.{link['reftarget']}"
    python = env.get_domain("py")
    return python.resolve_xref(env, link["refdoc"], app.builder, "obj", target, link, text)


def setup(app: Sphinx) -> None:
    app.add_directive("api", Api)
    app.connect("missing-reference", resolve_in_svmlib)
