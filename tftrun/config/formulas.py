"""Works out one formula. simpleeval does the evaluating, and this module sets its limits."""

import ast
import math
import sys
import warnings
from collections.abc import Callable, Iterable

import simpleeval

from tftrun.core.errors import suggestion

MOST_CHARACTERS = 2000
MOST_VALUES = 200_000
"""How many values a formula may make on the way, counting each item of each list."""
MOST_ITEMS = 10_000
"""The limit on a `range`."""
CONSTANTS = {"pi": math.pi, "e": math.e, "true": True, "false": False, "null": None}


def _power(base: float, exponent: float) -> float:
    """Floats go first, since they overflow at once where whole numbers would grow for hours."""
    rounded = math.pow(base, exponent)
    is_whole = isinstance(base, int) and isinstance(exponent, int) and exponent >= 0
    return base**exponent if is_whole else rounded


def _remainder(number: float, divisor: float) -> float:
    if isinstance(number, str | bytes):
        raise TypeError("% takes numbers")
    return number % divisor


def _caret(base: float, exponent: float) -> float:
    raise ValueError("write ** for a power, not ^")


def _round(number: float, digits: int | None = None) -> float:
    if digits is not None and abs(digits) > sys.float_info.max_10_exp:
        raise OverflowError
    return round(number, digits)


def _range(*numbers: float) -> list[int]:
    """It takes `1e3`, as `steps` does."""
    if any(number != int(number) for number in numbers):
        raise ValueError("range takes whole numbers")
    counted = range(*map(int, numbers))
    if len(counted) > MOST_ITEMS:
        raise ValueError(f"a range may have at most {MOST_ITEMS:,} items")
    return list(counted)


def _sum(numbers: Iterable[float]) -> float:
    return sum(numbers)  # with a start, it would join lists


_FROM_MATH = ("sqrt", "exp", "log", "log2", "log10", "floor", "ceil", "sin", "cos")
FUNCTIONS = {
    **{name: getattr(math, name) for name in _FROM_MATH},
    **{function.__name__: function for function in (abs, min, max, len, int, float)},
    "round": _round,
    "range": _range,
    "sum": _sum,
}
_OPERATORS = {
    **simpleeval.DEFAULT_OPERATORS,
    ast.Pow: _power,
    ast.Mod: _remainder,
    ast.BitXor: _caret,
}


class _Evaluator(simpleeval.EvalWithCompoundTypes):
    def __init__(self, read: Callable[[str], object]) -> None:
        def value_of(name: ast.Name) -> object:
            return CONSTANTS[name.id] if name.id in CONSTANTS else read(name.id)

        super().__init__(_OPERATORS, dict(FUNCTIONS), value_of)
        self.functions = FUNCTIONS  # without the containers that the library adds
        for kind in (ast.Attribute, ast.JoinedStr, ast.Set):
            del self.nodes[kind]
        self._values = 0

    def _check_disallowed_items(self, item: object) -> None:
        """The library shows it every value that is made, and each item within one."""
        self._values += 1
        if self._values > MOST_VALUES:
            raise ValueError(f"it makes more than {MOST_VALUES:,} values")
        if isinstance(item, int | float) and not math.isfinite(item):
            raise OverflowError
        super()._check_disallowed_items(item)


class _DottedNames(ast.NodeTransformer):
    """Makes `env.arms` one name, so that a formula never reads a Python attribute."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.Name:
        owner = self.visit(node.value)
        if not isinstance(owner, ast.Name):
            raise ValueError(f"{ast.unparse(node)} is not a config key")
        return ast.Name(f"{owner.id}.{node.attr}", ast.Load())


def evaluate(formula: str, read: Callable[[str], object]) -> object:
    """`read(key)` gives a config key's value. A formula that fails raises `ValueError`."""
    if len(formula) > MOST_CHARACTERS:
        raise ValueError(f"a formula may have at most {MOST_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            expression = ast.parse(formula.strip(), mode="eval").body
        return _plain(_Evaluator(read).eval(formula, _DottedNames().visit(expression)))
    except SyntaxError as error:
        raise ValueError(f"it is not a formula: {error.msg}") from None
    except simpleeval.FunctionNotDefined as error:
        hint = suggestion(error.func_name.rpartition(".")[2], FUNCTIONS)
        raise ValueError(f"unknown function '{error.func_name}'; {hint}") from None
    except (OverflowError, simpleeval.NumberTooHigh, simpleeval.IterableTooLong):
        raise ValueError("it makes a value that is too large") from None
    except (RecursionError, MemoryError):
        raise ValueError("it is nested too deeply") from None
    except simpleeval.InvalidExpression:
        raise ValueError("it may hold only arithmetic, comparisons, lists and functions") from None
    except (ArithmeticError, TypeError, LookupError, AttributeError) as error:
        raise ValueError(str(error)) from None


def _plain(value: object) -> object:
    """The value as YAML could have given it."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if value is None or isinstance(value, int | float | str):
        return value
    raise ValueError(f"it gives a {type(value).__name__}, which no key takes")
