"""Checks a user's keys against a pydantic model, and names the first that is wrong."""

from collections.abc import Mapping, Sequence
from typing import TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from tftrun.core.errors import InputError, suggestion

Checked = TypeVar("Checked", bound=BaseModel)


def validate(model: type[Checked], values: Mapping[str, object], prefix: str = "") -> Checked:
    """Build a pydantic model, or name the first key that is wrong as the user would type it."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(_first_problem(error, model, prefix)) from None


def _first_problem(error: ValidationError, model: type[BaseModel], prefix: str) -> str:
    problems = error.errors()
    unknown_keys = [each for each in problems if each["type"] == "extra_forbidden"]
    problem = (unknown_keys or problems)[0]  # a mistyped key also leaves the right one missing
    location = [at for at in problem["loc"] if at != "[key]"]
    path = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in location)
    key = (prefix + path).lstrip(".")
    if unknown_keys:
        known = _keys_at(model, location[:-1])
        hint = f"; {suggestion(str(location[-1]), known)}" if known is not None else ""
        return f"unknown key '{key}'{hint}"
    if problem["type"] == "missing":
        return f"{key} needs a value"
    reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] == "model_type":  # pydantic would name a class of ours
        reason = "should hold keys and values"
    if problem["type"] == "string_type" and isinstance(problem["input"], bool):
        reason = "YAML reads on, off, yes and no as true or false; put the text in quotes"
    return f"{key}={_brief(problem['input'])}: {reason}"


def _keys_at(kind: object, location: Sequence[str | int]) -> list[str] | None:
    """The keys of the model that lies at this location within a type, if one does."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = {field.alias or name: field for name, field in kind.model_fields.items()}
        if not location:
            return list(fields)
        field = fields.get(str(location[0]))
        return _keys_at(field.annotation, location[1:]) if field else None
    if get_origin(kind) in (dict, list):
        return _keys_at(get_args(kind)[-1], location[1:])
    return _keys_at(get_args(kind)[0], location) if get_args(kind) else None


def _brief(value: object) -> str:
    text = "null" if value is None else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
