"""Checks the contexts that the user gives with each choice."""

import reprlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from tftrun.core.errors import InputError
from tftrun.core.types import Array, Size
from tftrun.live.choices import Arm, action_of
from tftrun.live.rewards import JUDGED_AFTER, LARGE, NARROW, caller_level

LARGEST = 1e8
"""Regressions square features, and beyond this the other features would be lost in rounding."""
Mask = list[bool] | None
"""Whether each arm is available, or None if all are."""


class ContextForm(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    dimensions: Size
    context: Literal["arms", "request"]
    """What the features describe. For a request, each arm has a block of θ to itself."""

    def model_dimensions(self, arms: int) -> int:
        """The length of θ."""
        return self.dimensions * arms if self.context == "request" else self.dimensions


class ContextReader:
    """Refuses bad contexts, and warns once if the rest are far from the scale of the settings."""

    def __init__(
        self, form: ContextForm, actions: Mapping[Arm, int], expects_unit_scale: bool
    ) -> None:
        self.form = form
        self.actions = actions
        self.shape = len(actions), form.dimensions
        self.names: list[str] | None = None
        """The features' names in their order, once a context or a log has given them."""
        self.is_watching = expects_unit_scale
        self.watched = 0
        self.largest = 0.0

    @contextmanager
    def trial(self, keep: bool) -> Iterator[None]:
        """Forget any names that the block brings if it fails or, without `keep`, in any case."""
        names = self.names
        try:
            yield
        except BaseException:
            keep = False
            raise
        finally:
            if not keep:
                self.names = names

    def read(self, context: object, available: Mask) -> Array:
        """A new array, with a row for each arm. A request's features are in every row."""
        if context is None:
            raise InputError(f"this agent needs a context with each choice: {self._wanted()}")
        context = self.by_name(context)
        if self.form.context == "request":
            rows = np.empty(self.shape)
            rows[:] = self._numbers(context, "the context", self.shape[1:])
        elif (by_arm := _by_arm(context, self.actions)) is not None:
            rows = self._rows_of(by_arm, available)
        else:
            rows = self._numbers(context, "the context", self.shape)
        self.check(rows)
        return rows

    def by_name(self, given: Any) -> Any:
        """A DataFrame's columns, or a Series, in the order in which their names first came."""
        labels = given.axes[-1].tolist() if hasattr(given, "iloc") else []
        if len(labels) != self.form.dimensions or not all(isinstance(each, str) for each in labels):
            return given
        self.names = self.names or labels
        if sorted(labels) != sorted(self.names):
            raise InputError(f"the agent's features are {self.names}, and not {labels}")
        return given if labels == self.names else given[self.names]

    def check(self, rows: Array) -> None:
        largest = abs(rows).max()
        if not largest <= LARGEST:
            if not np.isfinite(largest):
                bad = rows[~np.isfinite(rows)][0]
                raise InputError(f"a feature must be a finite number, not {bad}")
            raise InputError(
                f"a feature of size {largest:g} is too large; the limit is ±{LARGEST:g}, and "
                "features should be scaled to about ±1"
            )
        if self.is_watching:
            self._watch(largest)

    def _rows_of(self, by_arm: Sequence[tuple[object, object]], available: Mask) -> Array:
        rows = np.zeros(self.shape)
        is_given = [False] * len(rows)
        for arm, features in by_arm:
            action = action_of(arm, self.actions)
            if is_given[action]:
                raise InputError(f"the context has two rows for {arm!r}")
            name = f"the context of {arm!r}"
            rows[action] = self._numbers(self.by_name(features), name, self.shape[1:])
            is_given[action] = True
        for arm, action in self.actions.items():
            if not is_given[action] and (available is None or available[action]):
                raise InputError(
                    f"the context has no features for {arm!r}; give them, or list the other arms "
                    "as available=[…]"
                )
        return rows

    def _numbers(self, given: object, name: str, shape: tuple[int, ...]) -> Array:
        numbers = as_numbers(given)
        if numbers is None:
            raise InputError(f"{name} is {reprlib.repr(given)}; give {self._wanted()}")
        if numbers.shape != shape:
            raise InputError(
                f"{name} has the shape {numbers.shape}, and needs {shape}; give {self._wanted()}"
                + self._other_form(numbers.shape)
            )
        return numbers

    def _wanted(self) -> str:
        arms, dimensions = self.shape
        numbers = f"a list of {dimensions} number{'s' * (dimensions > 1)}"
        if self.form.context == "request":
            return f"{numbers} for the request"
        return f"{numbers} for each of the {arms} arms, in their order or in a dict by arm"

    def _other_form(self, shape: tuple[int, ...]) -> str:
        if self.form.context == "request":
            return ". For features of each arm, drop make_agent's context" * (shape == self.shape)
        remedy = ". For one list that describes the request, give make_agent context='request'"
        return remedy * (shape == self.shape[1:])

    def _watch(self, largest: float) -> None:
        self.watched += 1
        self.largest = max(self.largest, largest)
        if self.largest > LARGE or (self.watched >= JUDGED_AFTER and self.largest < NARROW):
            self.is_watching = False
            warnings.warn(
                f"the agent suits features of about ±1, and the largest of these has "
                f"size {self.largest:g}; scale each feature to about ±1",
                stacklevel=caller_level(),
            )


def as_numbers(given: object) -> Array | None:
    """A new array of floats, or None if it is ragged or holds anything but numbers."""
    try:
        values = np.ma.filled(given, np.nan) if np.ma.isMaskedArray(given) else np.asarray(given)
        is_mixed = values.dtype == object  # as are a DataFrame's bools beside its floats
        if is_mixed and all(isinstance(each, Real | Decimal | np.bool_) for each in values.flat):
            return values.astype(float)
    except (ValueError, TypeError, OverflowError):
        return None
    return values.astype(float) if values.dtype.kind in "biuf" else None


def _by_arm(context: object, actions: Mapping[Arm, int]) -> list[tuple[object, object]] | None:
    """Each row with its arm, if the rows are labelled. A DataFrame's 0, 1, 2… name no arm."""
    if isinstance(context, Mapping):
        return list(context.items())
    if not hasattr(context, "iterrows"):
        return None
    labels = context.index.tolist()  # type: ignore[attr-defined]
    only_counts = labels == list(range(len(labels))) and not set(labels) <= actions.keys()
    return None if only_counts else list(zip(labels, np.asarray(context), strict=True))
