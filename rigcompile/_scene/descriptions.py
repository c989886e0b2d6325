"""The docstrings of the scene's keys, which describe them wherever they are offered.

Pydantic can read them too, but does so on import, which would slow every build by a twentieth.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise


def describe(table: type, key: str) -> str:
    """Give the docstring of one of a table's own or inherited keys, or "" if it has none."""
    owner = next(each for each in table.__mro__ if key in inspect.get_annotations(each))
    return _docstrings(owner.__module__).get((owner.__name__, key), "")


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """Find the docstring of each attribute of a module's classes, by class and attribute."""
    found = {}
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    for table in (each for each in statements if isinstance(each, ast.ClassDef)):
        for pair in pairwise(table.body):
            match pair:
                case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                    found[table.name, key] = inspect.cleandoc(text)
    return found
