"""tftrun: which agent wins in a world that changes, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tftrun.api import run
    from tftrun.errors import InputError, RunError
    from tftrun.store.results import load

__all__ = ["InputError", "RunError", "load", "run"]

_HOMES = {
    "InputError": "errors",
    "RunError": "errors",
    "load": "store.results",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command and its workers load only what they need."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tftrun' has no attribute '{name}'")
    return getattr(import_module(f"tftrun.{_HOMES[name]}"), name)
