"""Calls between compiled methods and functions, which are all inlined into their kernel."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core import compiler, types, utils
from numba.core.codegen import JITCodeLibrary
from numba.core.extending import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global

from tftrun.engine.jit.overlap import UsersCompiler
from tftrun.engine.source import is_built_in
from tftrun.part import COMPILED

Function = Callable[..., Any]


class Fragment(JITCodeLibrary):
    """Code that exists only to be inlined, and so is neither optimised nor emitted on its own.

    That halves the time to compile, and leaves its loops whole until their lengths are known.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _compile(function: Function, arguments: tuple[types.Type, ...]) -> compiler.CompileResult:
    flags = compiler.Flags()
    flags.nrt = flags.forceinline = True
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    flags.boundscheck = not is_built_in(function)  # or a user's slip would be a silent wrong result
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = Fragment(target.codegen(), function.__name__)
    pipeline = compiler.Compiler if is_built_in(function) else UsersCompiler
    return compiler.compile_extra(
        typing, target, function, arguments, None, flags, {}, library, pipeline
    )


@cache
def call_template(function: Function) -> type[AbstractTemplate]:
    """How a call to one function, or to one method of any class that has it, is typed."""
    parameters = utils.pysignature(function)

    class Call(AbstractTemplate):
        key = function

        def generic(self, args: Any, kwargs: Any) -> Any:
            owner = [self.this] if hasattr(self, "this") else []
            given = parameters.bind(*owner, *args, **kwargs)
            given.apply_defaults()
            kinds = (v if isinstance(v, types.Type) else types.Omitted(v) for v in given.args)
            signature = _compile(function, tuple(map(types.unliteral, kinds))).signature
            signature = signature.replace(pysig=parameters)
            return signature.as_method() if owner else signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = _compile(function, tuple(signature.args))
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)

    return Call


def register_functions() -> None:
    """Make the functions that carry the `compiled` mark callable from compiled code."""
    for function in filter(inspect.isfunction, list(COMPILED)):
        _register(function)


@cache
def _register(function: Function) -> None:
    infer_global(function, types.Function(call_template(function)))
