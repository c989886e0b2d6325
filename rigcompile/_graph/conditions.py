"""Conditions such as `speed > 0.1 and not dancing`, and the exact beats at which they hold.

Python's parser reads the text. Its tree is then checked and interpreted here; nothing is ever executed.
"""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools, Floats
from rigcompile._errors import RigError, unknown
from rigcompile._maths.curves import SAME_INSTANT, Curve, Trigger

_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_COMPARISONS = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip
_LAST_BEAT = 1e6
_BEAT = Curve.of([(-_LAST_BEAT, -_LAST_BEAT, "linear"), (_LAST_BEAT, _LAST_BEAT, "linear")])
_SPLITS = 16  # looks between two keys, for comparisons that cross and cross back
_GRAMMAR = (
    "Use parameters, beat, numbers, 'names', < <= > >= == !=, + - * /, and, or, not and brackets."
)

_Term = Callable[[Floats], Any]


class Condition:
    def __init__(self, text: str, parameters: Mapping[str, Curve | Trigger]) -> None:
        self.text = text
        self._parameters = {
            "beat": _BEAT,
            "true": Curve.constant(True),
            "false": Curve.constant(False),
            **parameters,
        }
        self._keys: list[Floats] = [np.array([-_LAST_BEAT, _LAST_BEAT])]
        self._differences: list[_Term] = []
        self.triggers: dict[str, Trigger] = {}
        holds = self._truth(_parse(text))
        # Nothing changes between two events, so one look at each, and one just after it, tell everything.
        with np.errstate(all="ignore"):
            self._events = self._find_events()
            self._at: Bools = holds(self._events)
            self._after: Bools = holds(
                (self._events + np.append(self._events[1:], 2 * _LAST_BEAT)) / 2
            )

    @property
    def last_beat(self) -> float:
        """When it last changes."""
        return float(self._events[np.abs(self._events) < _LAST_BEAT].max(initial=0))

    def first(self, beat: float, instant_counts: bool) -> float:
        """The first beat from this one on at which it holds, or from which it holds. Infinity if never.

        A state that was entered because `x > 1` became true must not leave at once by `x <= 1`, so the
        caller says whether holding only at the very first instant counts.
        """
        current = max(int(np.searchsorted(self._events, beat + SAME_INSTANT)) - 1, 0)
        on_event = abs(self._events[current] - beat) <= SAME_INSTANT
        if self._after[current] or (instant_counts and on_event and self._at[current]):
            return beat
        later = (self._at | self._after)[current + 1 :]
        return float(self._events[current + 1 + later.argmax()]) if later.any() else np.inf

    def fired(self, beat: float) -> set[str]:
        """Its triggers that fire at this beat."""
        return {
            name
            for name, each in self.triggers.items()
            if (np.abs(each.beats - beat) <= SAME_INSTANT).any()
        }

    def _find_events(self) -> Floats:
        keys = np.unique(np.concatenate(self._keys))
        grid = np.append(np.linspace(keys[:-1], keys[1:], _SPLITS, endpoint=False).T, keys[-1])
        events = [keys]
        for difference in self._differences:
            signs = np.sign(difference(grid))
            changes = np.flatnonzero(signs[1:] != signs[:-1])
            low, high, start = grid[changes], grid[changes + 1], signs[changes]
            rows = np.arange(len(changes))
            for _ in range(8):  # Each round narrows a root down 256 times.
                tried = np.linspace(low, high, 257, axis=1)
                past = (
                    np.sign(difference(tried.ravel())).reshape(tried.shape) != start[:, None]
                ).argmax(1)
                low, high = tried[rows, np.maximum(past - 1, 0)], tried[rows, past]
            # A step is found a hair before its key, and a flat ease a hair after it. The key is the event.
            roots = high[np.abs(high[:, None] - keys).min(1) > 1e-6]
            events.append(roots.round(11))
        return np.unique(np.concatenate(events))

    def _truth(self, node: ast.expr) -> _Term:
        term = self._typed(node, "bf", "true or false")
        return lambda beats: term(beats) != 0

    def _number(self, node: ast.expr) -> _Term:
        term = self._typed(node, "bf", "a number")
        return lambda beats: term(beats).astype(float)

    def _typed(self, node: ast.expr, kinds: str, wanted: str) -> _Term:
        term = self._term(node)
        if _kind(term) not in kinds:
            raise RigError(f"{ast.unparse(node)} is used as {wanted}, which it is not. {_GRAMMAR}")
        return term

    def _term(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(bool() | str() as value):
                return Curve.constant(value)
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return Curve.constant(float(number))
            case ast.Name(name):
                return self._parameter(name)
            case ast.UnaryOp(ast.Not(), operand):
                truth = self._truth(operand)
                return lambda beats: ~truth(beats)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                amount, factor = self._number(operand), -1 if isinstance(sign, ast.USub) else 1
                return lambda beats: factor * amount(beats)
            case ast.BoolOp(joint, operands):
                truths, join = (
                    [self._truth(each) for each in operands],
                    np.all if isinstance(joint, ast.And) else np.any,
                )
                return lambda beats: join([truth(beats) for truth in truths], axis=0)
            case ast.BinOp(left, symbol, right) if type(symbol) in _ARITHMETIC:
                a, b, apply = self._number(left), self._number(right), _ARITHMETIC[type(symbol)]
                return lambda beats: apply(a(beats), b(beats))
            case ast.Compare(first, symbols, rest) if all(
                type(symbol) in _COMPARISONS for symbol in symbols
            ):
                terms = [self._term(each) for each in (first, *rest)]
                tests = [
                    self._compare(node, symbol, *terms[i : i + 2])
                    for i, symbol in enumerate(symbols)
                ]
                return lambda beats: np.all([test(beats) for test in tests], axis=0)
        raise RigError(f'"{ast.unparse(node)}" is not allowed in a condition. {_GRAMMAR}')

    def _compare(self, node: ast.expr, symbol: ast.cmpop, a: _Term, b: _Term) -> _Term:
        test, kinds = _COMPARISONS[type(symbol)], {_kind(a), _kind(b)}
        if kinds == {"U"} and isinstance(symbol, ast.Eq | ast.NotEq):
            return lambda beats: test(a(beats), b(beats))
        if not kinds <= {"b", "f"}:
            raise RigError(
                f"{ast.unparse(node)} compares things that cannot be compared. {_GRAMMAR}"
            )

        def difference(beats: Floats) -> Floats:
            return np.asarray(a(beats).astype(float) - b(beats))

        self._differences.append(difference)
        return lambda beats: test(difference(beats).round(9), 0)

    def _parameter(self, name: str) -> _Term:
        if name not in self._parameters:
            raise unknown("parameter", name, set(self._parameters) - {"true", "false"})
        parameter = self._parameters[name]
        self._keys.append(parameter.beats)
        if isinstance(parameter, Curve):
            return parameter
        self.triggers[name] = parameter
        return lambda beats: np.isin(beats, parameter.beats)


def _kind(term: _Term) -> str:
    """b for true or false, f for a number, U for a name and v for a point."""
    with np.errstate(all="ignore"):
        value = term(np.zeros(1))
    return "v" if value.ndim > 1 else str(value.dtype.kind)


def _parse(text: str) -> ast.expr:
    _limits.check(
        len(text),
        _limits.CONDITION_LENGTH,
        "characters in a condition",
        "Split it between transitions.",
    )
    spelled = re.sub(r"!(?!=)", " not ", text.replace("&&", " and ").replace("||", " or "))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(spelled.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise RigError(f'cannot read the condition "{text}". {_GRAMMAR}') from None
    _limits.check(
        sum(isinstance(node, ast.expr) for node in ast.walk(tree)),
        _limits.CONDITION_TERMS,
        "terms in a condition",
        "Split it between transitions.",
    )
    return tree
