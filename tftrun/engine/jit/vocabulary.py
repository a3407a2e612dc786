"""What a name means in a user's code, where that is more than it means to numba.

Our own parts are compiled without it, so they pay for none of its checks.
"""

from typing import Any, NamedTuple

from numba.core import types
from numba.core.datamodel import DataModelManager
from numba.core.errors import NumbaError
from numba.core.extending import models, register_model
from numba.core.registry import cpu_target
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature

from tftrun.engine.jit import arrays, draws, sampling
from tftrun.engine.jit.broadcasting import broadcasting_template
from tftrun.engine.jit.calls import call_template
from tftrun.engine.jit.generator import StreamType
from tftrun.engine.jit.references import is_users_function
from tftrun.engine.jit.substitutes import Function

ELEMENTWISE = {draw.__name__: draw for draw in draws.ELEMENTWISE}
SAMPLERS = {method.__name__: method for method in sampling.METHODS}
REFUSALS = (NumbaError, TypeError, AssertionError)
"""The ways in which numba's methods refuse their arguments."""


class Method(NamedTuple):
    """Stands for a method that is named through its class, or through `super()`."""

    function: Function


class UsersContext:
    """numba's typing context, with our additions."""

    def __init__(self) -> None:
        self._context = cpu_target.typing_context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_value_type(self, value: object) -> types.Type:
        if isinstance(value, Method):
            return types.Function(call_template(value.function))
        try:
            return self._context.resolve_value_type(value)
        except ValueError:
            if is_users_function(value):
                return types.Function(call_template(value))
            raise

    def resolve_getattr(self, owner: types.Type, name: str) -> types.Type | None:
        usual = self._context.resolve_getattr(owner, name)
        if isinstance(owner, StreamType) and name in ELEMENTWISE:
            return _either(broadcasting_template(ELEMENTWISE[name]), owner, usual)
        if isinstance(owner, StreamType) and name in SAMPLERS:
            return _either(call_template(SAMPLERS[name]), owner, usual)
        if isinstance(owner, types.Array) and name in arrays.METHODS:
            return _EitherMethod(usual, self._context.resolve_getattr(owner, arrays.METHODS[name]))
        if usual is None and isinstance(owner, types.Module):
            member = getattr(owner.pymod, name, None)
            if is_users_function(member):
                return self.resolve_value_type(member)
        return usual


def _either(template: type, owner: types.Type, usual: types.BoundFunction | None) -> types.Type:
    """numba's own version still serves the options that ours lacks, such as `dtype`."""
    ours = types.BoundFunction(template, owner)
    return _EitherMethod(ours, usual) if usual else ours


class _EitherMethod(types.BoundFunction):
    """Two versions of a method. A call goes to the first that takes its arguments."""

    def __init__(self, first: types.BoundFunction, second: types.BoundFunction) -> None:
        self.versions = first, second
        self._keys: dict[tuple[types.Type, ...], object] = {}
        super().__init__(first.template, first.this)

    @property
    def key(self) -> object:
        return self.versions

    def get_call_type(
        self, context: TypingContext, args: tuple[types.Type, ...], kws: dict[str, types.Type]
    ) -> Signature | None:
        for version in self.versions:
            try:
                signature = version.get_call_type(context, args, kws)
            except REFUSALS:
                continue
            if signature is not None:
                self._keys[signature.as_function().args] = version.get_impl_key(signature)
                return signature
        return None

    def get_impl_key(self, signature: Signature) -> object:
        return self._keys[signature.args]


@register_model(_EitherMethod)
def _as_its_owner(manager: DataModelManager, method: _EitherMethod) -> models.DataModel:
    return manager[method.this]
