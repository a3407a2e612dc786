"""The format's version, and its JSON files. Workers import this, so it needs no Arrow."""

import json
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field
from pydantic_core import from_json, to_json

from tftrun.core.errors import InputError

FORMAT = 1
Model = TypeVar("Model", bound=BaseModel)
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]*$")]
"""One component of a path. A folder from someone else cannot point outside itself."""


class DamagedError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is missing or damaged; repeat the command that made it")


def json_bytes(value: object) -> bytes:
    """Strict JSON: a NaN is an error, not a token that other readers reject."""
    content = to_json(value, indent=2, inf_nan_mode="constants")
    from_json(content, allow_inf_nan=False)
    return content + b"\n"


def read_model(path: Path, model: type[Model]) -> Model:
    """Read a JSON file of this format, or say why it cannot be."""
    try:
        content = json.loads(path.read_bytes())
        found = content["format"]
        if found != FORMAT:
            raise InputError(f"{path} has results format {found}; this tftrun reads {FORMAT}")
        # JSON can escape half of a surrogate pair, which no page or figure could show.
        to_json(content)
        return model.model_validate(content)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(path) from error
