"""Turning the text of a condition into a function of the beat.

Python's parser reads the text. Its tree is then checked and interpreted here, so nothing is ever
executed.
"""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._errors import RigError, unknown
from rigcompile._maths.curves import Curve, Trigger

LAST_BEAT = 1e6  # Conditions are followed this far to either side of beat 0.

# A part of a condition: (F,) beats to its booleans, numbers, names or points at those beats.
Term: TypeAlias = Callable[[Floats], NDArray[Any]]

_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_PYTHON_SPELLINGS = {"&&": " and ", "||": " or ", "!": " not "}
_TO_RESPELL = re.compile(r"""(?P<name>'[^']*'|"[^"]*")|&&|\|\||!(?!=)|\s+""")
_BUILT_IN = {
    "beat": Curve.of([(-LAST_BEAT, -LAST_BEAT, "linear"), (LAST_BEAT, LAST_BEAT, "linear")]),
    "true": Curve.constant(True),
    "false": Curve.constant(False),
}

# The types of terms. All but the last are NumPy's `dtype.kind`.
_BOOLEAN = "b"
_NUMBER = "f"
_NAME = "U"
_POINT = "point"
_NUMERIC = {_BOOLEAN, _NUMBER}  # Each can stand in for the other.

_MAX_NUMBER = 1e300  # Python's integers go on beyond what a float can hold.
_COMPARED_DECIMALS = 9  # Numbers that differ only by rounding are equal.
_GRAMMAR = (
    "Use parameters, beat, numbers, 'names', < <= > >= == !=, + - * /, and, or, not and brackets."
)
_TOO_LONG = "Split it between transitions."


@dataclass(frozen=True, eq=False)
class ParsedCondition:
    """A condition as a function of the beat, with all that can make it change."""

    holds: Term  # yields booleans
    key_beats: Floats  # of the parameters that it reads, rising from -LAST_BEAT to LAST_BEAT
    differences: list[Term]  # the left side minus the right, for each comparison of numbers
    triggers: dict[str, Trigger]  # those that it reads, by name


def parse_condition(text: str, parameters: Mapping[str, Curve | Trigger]) -> ParsedCondition:
    """Read a condition, and check its names and its types."""
    builder = _TermBuilder(parameters)
    holds = builder.boolean(_syntax_tree(text))
    key_beats = np.unique(np.concatenate(builder.key_beats))
    return ParsedCondition(holds, key_beats, builder.differences, builder.triggers)


def _syntax_tree(text: str) -> ast.expr:
    """Parse the text as a Python expression, in which `&&`, `||` and `!` work too."""
    _limits.check(len(text), _limits.CONDITION_LENGTH, "characters in a condition", _TOO_LONG)
    source = _TO_RESPELL.sub(_respell, text).strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise RigError(f'cannot read the condition "{text}". {_GRAMMAR}') from None
    terms = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
    _limits.check(len(terms), _limits.CONDITION_TERMS, "terms in a condition", _TOO_LONG)
    return tree


def _respell(found: re.Match[str]) -> str:
    """Keep a quoted name, and spell an operator as Python does. It would refuse a line break."""
    return found["name"] or _PYTHON_SPELLINGS.get(found[0], " ")


class _TermBuilder:
    """Builds terms from a syntax tree, and collects what they depend on."""

    def __init__(self, parameters: Mapping[str, Curve | Trigger]) -> None:
        self._parameters = {**_BUILT_IN, **parameters}
        self.key_beats: list[Floats] = [np.array([-LAST_BEAT, LAST_BEAT])]
        self.differences: list[Term] = []
        self.triggers: dict[str, Trigger] = {}

    def boolean(self, node: ast.expr) -> Term:
        """Build a term that is used as true or false. Any number but 0 is true."""
        term = self._numeric(node, used_as="true or false")
        return lambda beats: term(beats) != 0

    def _number(self, node: ast.expr) -> Term:
        term = self._numeric(node, used_as="a number")
        return lambda beats: term(beats).astype(float)

    def _numeric(self, node: ast.expr, used_as: str) -> Term:
        """Build a term that must be a boolean or a number."""
        term = self._term(node)
        if _type_of(term) not in _NUMERIC:
            raise RigError(f"{ast.unparse(node)} is used as {used_as}, which it is not. {_GRAMMAR}")
        return term

    def _term(self, node: ast.expr) -> Term:
        """Build a term of any type, or refuse syntax that is not in the grammar."""
        match node:
            case ast.Constant(bool() | str() as value):
                return Curve.constant(value)
            case ast.Constant(int() | float() as number) if abs(number) < _MAX_NUMBER:
                return Curve.constant(float(number))
            case ast.Name(name):
                return self._parameter(name)
            case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.UAdd()):
                return self._unary(node)
            case ast.BoolOp():
                return self._logical(node)
            case ast.BinOp(op=symbol) if type(symbol) in _ARITHMETIC:
                return self._arithmetic(node)
            case ast.Compare(ops=symbols) if all(type(each) in _COMPARISONS for each in symbols):
                return self._comparison_chain(node)
        raise RigError(f'"{ast.unparse(node)}" is not allowed in a condition. {_GRAMMAR}')

    def _parameter(self, name: str) -> Term:
        if name not in self._parameters:
            raise unknown("parameter", name, set(self._parameters) - {"true", "false"})
        parameter = self._parameters[name]
        self.key_beats.append(parameter.beats)
        if isinstance(parameter, Curve):
            return parameter
        self.triggers[name] = parameter
        return lambda beats: np.isin(beats, parameter.beats)

    def _unary(self, node: ast.UnaryOp) -> Term:
        if isinstance(node.op, ast.Not):
            truth = self.boolean(node.operand)
            return lambda beats: ~truth(beats)
        number = self._number(node.operand)
        sign = -1 if isinstance(node.op, ast.USub) else 1
        return lambda beats: sign * number(beats)

    def _logical(self, node: ast.BoolOp) -> Term:
        operands = [self.boolean(operand) for operand in node.values]
        return _all_of(operands) if isinstance(node.op, ast.And) else _any_of(operands)

    def _arithmetic(self, node: ast.BinOp) -> Term:
        left = self._number(node.left)
        right = self._number(node.right)
        operation = _ARITHMETIC[type(node.op)]
        return lambda beats: operation(left(beats), right(beats))

    def _comparison_chain(self, node: ast.Compare) -> Term:
        """Build one comparison, or a chain such as `0 < x <= 1`."""
        operands = [self._term(operand) for operand in (node.left, *node.comparators)]
        comparisons = []
        for symbol, (left, right) in zip(node.ops, pairwise(operands), strict=True):
            comparisons.append(self._comparison(node, symbol, left, right))
        return _all_of(comparisons)

    def _comparison(self, chain: ast.Compare, symbol: ast.cmpop, left: Term, right: Term) -> Term:
        compare = _COMPARISONS[type(symbol)]
        types = {_type_of(left), _type_of(right)}
        if types == {_NAME} and isinstance(symbol, ast.Eq | ast.NotEq):
            return lambda beats: compare(left(beats), right(beats))
        if not types <= _NUMERIC:
            raise RigError(
                f"{ast.unparse(chain)} compares things that cannot be compared. {_GRAMMAR}"
            )

        def difference(beats: Floats) -> Floats:
            return np.asarray(left(beats).astype(float) - right(beats))

        self.differences.append(difference)
        return lambda beats: compare(difference(beats).round(_COMPARED_DECIMALS), 0)


def _all_of(terms: list[Term]) -> Term:
    return lambda beats: np.all([term(beats) for term in terms], axis=0)


def _any_of(terms: list[Term]) -> Term:
    return lambda beats: np.any([term(beats) for term in terms], axis=0)


def _type_of(term: Term) -> str:
    """Find a term's type by evaluating it once."""
    with np.errstate(all="ignore"):  # It may divide by zero.
        value = term(np.zeros(1))
    return _POINT if value.ndim > 1 else str(value.dtype.kind)
