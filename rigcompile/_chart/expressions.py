"""The arithmetic that ArcCreate allows in place of a number, such as `87*2` or `sin(pi/4)`.

ArcCreate leaves it to the Jace library, whose precedence is not the usual one: `-2^2` is 4, and
`2*7%4` is 6. A comma always ends a chart's argument, so every function here takes one value.
_preview/web/expressions.js is the counterpart, and tests/data/expressions.toml holds both to it.
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

_MAX_TOKENS = 200  # The parser recurses, at most twice for each.
_MAX_LENGTH = 2000  # characters

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e-?[0-9]+)?"
_TOKEN = re.compile(rf"{_NUMBER}|[a-z][a-z0-9_]*|[<>!=]=|&&|\|\||[^ ]")
_IS_NUMBER = re.compile(_NUMBER).fullmatch


class _Operator(NamedTuple):
    precedence: int
    apply: Callable[[float, float], object]
    left_associative: bool = False


# NumPy's functions give infinity or NaN, as C#'s do, where Python's would raise.
_OPERATORS = {
    "&&": _Operator(1, np.logical_and),
    "||": _Operator(1, np.logical_or),
    "<": _Operator(2, np.less),
    "<=": _Operator(2, np.less_equal),
    "≤": _Operator(2, np.less_equal),
    ">": _Operator(2, np.greater),
    ">=": _Operator(2, np.greater_equal),
    "≥": _Operator(2, np.greater_equal),
    "==": _Operator(2, np.equal),
    "!=": _Operator(2, np.not_equal),
    "≠": _Operator(2, np.not_equal),
    "+": _Operator(3, np.add, left_associative=True),
    "-": _Operator(3, np.subtract, left_associative=True),
    "*": _Operator(4, np.multiply, left_associative=True),
    "/": _Operator(4, np.divide, left_associative=True),
    "%": _Operator(5, np.fmod),
    "^": _Operator(6, np.power),
}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "-": np.negative,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "csc": lambda x: 1 / np.sin(x),
    "sec": lambda x: 1 / np.cos(x),
    "cot": lambda x: 1 / np.tan(x),
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "acot": lambda x: np.arctan(np.reciprocal(x)),
    "loge": np.log,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "ceiling": np.ceil,
    "floor": np.floor,
    "truncate": np.trunc,
    "round": np.rint,
    "min": float,
    "max": float,
    "avg": float,
    "median": float,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_MEAN_OF_RANDOM = 0.5  # It differs at each load, so no value is the right one.


@lru_cache(maxsize=4096)
def evaluate(text: str) -> float | None:
    """Work out an expression, which may come to infinity or NaN. Return None if it is none."""
    if len(text) > _MAX_LENGTH:
        return None
    tokens = _TOKEN.findall(text.lower())
    if len(tokens) > _MAX_TOKENS:
        return None
    remaining = ["", *reversed(tokens)]  # The next token is last, and "" is the end.
    try:
        with np.errstate(all="ignore"):
            value = _read_operations(remaining, min_precedence=0)
    except ValueError:
        return None
    return value if remaining == [""] else None


def _read_operations(remaining: list[str], min_precedence: int) -> float:
    """Take an operand, and the operations after it that bind this tightly (precedence climbing)."""
    value = _read_operand(remaining)
    while True:
        operator = _OPERATORS.get(remaining[-1])
        if operator is None or operator.precedence < min_precedence:
            return value
        remaining.pop()
        tighter = operator.precedence + 1 if operator.left_associative else operator.precedence
        right = _read_operations(remaining, tighter)
        value = np.asarray(operator.apply(value, right), float).item()


def _read_operand(remaining: list[str]) -> float:
    token = remaining.pop()
    if token == "-" and remaining[-1] == "e":
        raise ValueError(token)  # Jace takes this for a number with an exponent, and drops it.
    if _IS_NUMBER(token):
        return float(token)
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    if token in _FUNCTIONS:
        return float(_FUNCTIONS[token](_read_operand(remaining)))
    if token == "random":
        if remaining[-2:] == [")", "("]:
            del remaining[-2:]
        return _MEAN_OF_RANDOM
    if token == "(":
        value = _read_operations(remaining, min_precedence=0)
        if remaining.pop() == ")":
            return value
    raise ValueError(token)
