"""Calls between compiled methods and functions, which are inlined unless they are routines."""

import inspect
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, compiler, types
from numba.core.base import BaseContext
from numba.core.codegen import JITCodeLibrary
from numba.core.errors import TypingError
from numba.core.extending import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, infer_global

from tftrun.core.compiled import COMPILED, ROUTINES
from tftrun.core.part import is_built_in
from tftrun.engine.jit.cache import load_routine, routine_symbol
from tftrun.engine.jit.code_digest import CodeDigest
from tftrun.engine.jit.problems import Problem
from tftrun.engine.jit.substitutes import (
    SUBSTITUTED,
    Function,
    compiled_arguments,
    compiled_version,
)
from tftrun.engine.lines import Line
from tftrun.engine.source import source_digest
from tftrun.store.cell import digest

Arguments = tuple[types.Type, ...]


class AttributeUse(NamedTuple):
    part: types.Type
    name: str
    assigned: types.Type | None = None


@dataclass
class Attempt:
    """The compiling of one kernel."""

    has_users_code: bool
    """If so, our functions check their indices, since they may be handed an array too short."""
    checks_all_indices: bool = False
    """Whether they check them in any case."""
    problems: list[Problem] = field(default_factory=list)
    refused_uses: list[AttributeUse] = field(default_factory=list)
    """They include those in our own code, as when a metric reads what the user made a list."""
    unfinished: set[tuple[Function, Arguments]] = field(default_factory=set)
    failures: dict[tuple[Function, Arguments], str] = field(default_factory=dict)
    """numba tries a call many times, and is given the same refusal."""


ATTEMPT: ContextVar[Attempt] = ContextVar("ATTEMPT")
EXPLAINED = "explained_to_the_user"
"""Marks an error whose cause is among the attempt's problems. numba passes on only its text."""


class _InlineOnlyLibrary(JITCodeLibrary):
    """Code that exists only to be inlined, and so is neither optimised nor emitted on its own.

    That halves the time to compile, and leaves its loops whole until their lengths are known.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _compile(function: Function, arguments: Arguments) -> compiler.CompileResult:
    arguments = compiled_arguments(function, arguments)
    function = compiled_version(function, arguments)
    if _is_routine(function, arguments):
        return _compile_routine(function, arguments)
    attempt, call = ATTEMPT.get(), (function, arguments)
    if call in attempt.unfinished:
        line = Line.of_definition(function.__code__)
        attempt.problems.append(Problem(line, "calls itself; use a loop"))
        raise TypingError(EXPLAINED)
    if call in attempt.failures:
        raise TypingError(attempt.failures[call])
    attempt.unfinished.add(call)
    try:
        return _compile_as_its_kind(function, arguments, attempt)
    except TypingError as error:
        attempt.failures[call] = str(error)
        raise
    finally:
        attempt.unfinished.remove(call)


def _compile_as_its_kind(
    function: Function, arguments: Arguments, attempt: Attempt
) -> compiler.CompileResult:
    if not is_built_in(function):
        return _compile_once(function, arguments, check_bounds=True, code=CodeDigest([function]))
    is_engine = function.__module__.startswith("tftrun.engine")
    check_bounds = (attempt.has_users_code or attempt.checks_all_indices) and not is_engine
    return _compile_once(function, arguments, check_bounds=check_bounds, code=None)


@cache
def _compile_once(
    function: Function,
    arguments: Arguments,
    check_bounds: bool,
    code: CodeDigest | None,
) -> compiler.CompileResult:
    """`code` is given for a user's function, which is compiled again when its globals change."""
    flags = _flags()
    flags.forceinline = True
    flags.boundscheck = check_bounds
    target = cpu_target.target_context
    library = _InlineOnlyLibrary(target.codegen(), function.__name__)
    if code:
        from tftrun.engine.jit.users_compiler import compile_users  # which calls back to here

        return compile_users(function, arguments, flags, library)
    return compiler.compile_extra(
        cpu_target.typing_context, target, function, arguments, None, flags, {}, library
    )


def _flags() -> compiler.Flags:
    flags = compiler.Flags()
    flags.nrt = True
    flags.no_compile = True
    flags.no_cpython_wrapper = True
    flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    return flags


def _is_routine(function: Function, arguments: Arguments) -> bool:
    """One that a user's part inherits, or is given, is inlined and checked like any function."""
    return function in ROUTINES and not any(getattr(each, "is_users", False) for each in arguments)


@cache
def _routine_name(function: Function, arguments: Arguments) -> str:
    identity = [function.__module__, function.__qualname__, *map(str, arguments)]
    return digest([identity, source_digest([function])], 32)


@cache
def _compile_routine(function: Function, arguments: Arguments) -> compiler.CompileResult:
    def compile_alone() -> compiler.CompileResult:
        target = cpu_target.target_context
        library = target.codegen().create_library(function.__name__)
        library.enable_object_caching()
        outer = ATTEMPT.set(Attempt(has_users_code=False))
        try:
            return compiler.compile_extra(
                cpu_target.typing_context, target, function, arguments, None, _flags(), {}, library
            )
        finally:
            ATTEMPT.reset(outer)

    return load_routine(_routine_name(function, arguments), compile_alone)


@cache
def call_template(function: Function) -> type[AbstractTemplate]:
    """How a call to one function, or to one method of any class that has it, is typed."""
    parameters = inspect.signature(function, follow_wrapped=False)

    class Call(AbstractTemplate):
        key = function

        def generic(self, args: Arguments, kwargs: dict[str, types.Type]) -> Signature | None:
            owner = [self.this] if hasattr(self, "this") else []
            kinds = bind(parameters, (*owner, *args), kwargs)
            if kinds is None:
                return None
            signature = _signature(function, tuple(kinds.values()))
            signature = signature.replace(pysig=by_position(parameters))
            return signature.as_method() if owner else signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Value:
        _, result = call_compiled(context, builder, function, tuple(signature.args), args)
        return result

    return Call


def _signature(function: Function, arguments: Arguments) -> Signature:
    """A user's policy that fails is taken to return probabilities. The rest of the step can then
    be typed, and its problems are found in the same attempt."""
    try:
        return _compile(function, arguments).signature
    except TypingError as error:
        if function.__name__ == "policy" and EXPLAINED in str(error):
            return types.float64[::1](*arguments)
        raise


def call_compiled(
    context: BaseContext,
    builder: IRBuilder,
    function: Function,
    arguments: Arguments,
    values: Sequence[Value],
) -> tuple[types.Type, Value]:
    """Write a call, and give the type and the value of its result."""
    result = _compile(function, arguments)
    signature = result.signature
    version = compiled_version(function, arguments)
    if _is_routine(version, arguments):
        symbol = routine_symbol(_routine_name(version, arguments))
        return signature.return_type, _call_symbol(context, builder, symbol, signature, values)
    context.add_linking_libs([result.library])
    return signature.return_type, context.call_internal(builder, result.fndesc, signature, values)


def _call_symbol(
    context: BaseContext,
    builder: IRBuilder,
    symbol: str,
    signature: Signature,
    values: Sequence[Value],
) -> Value:
    convention, returned, arguments = context.call_conv, signature.return_type, signature.args
    kind = convention.get_function_type(returned, arguments)
    callee = cgutils.get_or_insert_function(builder.module, kind, symbol)
    status, result = convention.call_function(builder, callee, returned, arguments, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


def result_type(function: Function, arguments: Arguments) -> types.Type:
    return _compile(function, arguments).signature.return_type


def bind(
    parameters: inspect.Signature, args: Arguments, kwargs: dict[str, types.Type]
) -> dict[str, types.Type] | None:
    """The type of each parameter in this call, or None if the arguments do not fit."""
    try:
        given = parameters.bind(*args, **kwargs)
    except TypeError:
        return None
    given.apply_defaults()
    kinds = {}
    for name, value in given.arguments.items():  # an argument is a type, and a default a value
        if parameters.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
            kinds[name] = types.StarArgTuple.from_types([*map(types.unliteral, value)])
        elif isinstance(value, types.Type):
            kinds[name] = types.unliteral(value)
        else:
            kinds[name] = types.Omitted(value)
    return kinds


def by_position(parameters: inspect.Signature) -> inspect.Signature:
    """numba passes keyword-only arguments wrongly, so it is told of none."""
    plain = [
        each.replace(kind=each.POSITIONAL_OR_KEYWORD) if each.kind is each.KEYWORD_ONLY else each
        for each in parameters.parameters.values()
    ]
    return inspect.Signature(plain, __validate_parameters__=False)


def register_functions() -> None:
    """Make the functions that carry the `compiled` mark callable from compiled code."""
    for function in filter(inspect.isfunction, [*COMPILED, *SUBSTITUTED]):
        _register(function)


@cache
def _register(function: Function) -> None:
    infer_global(function, types.Function(call_template(function)))
