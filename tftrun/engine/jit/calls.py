"""Calls between compiled methods and functions, which are all inlined into their kernel."""

import inspect
from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache

from llvmlite.ir import IRBuilder, Value
from numba.core import compiler, types, utils
from numba.core.base import BaseContext
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager
from numba.core.extending import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typed_passes import NativeLowering
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.core.untyped_passes import FixupArgs

from tftrun.core.compiled import COMPILED
from tftrun.core.part import is_built_in
from tftrun.engine.jit.arms import ConvertArms
from tftrun.engine.jit.code_digest import CodeDigest
from tftrun.engine.jit.guards import GuardedLowering
from tftrun.engine.jit.rewrites import PythonSemantics
from tftrun.engine.jit.substitutes import SUBSTITUTED, Function, compiled_version


class _InlineOnlyLibrary(JITCodeLibrary):
    """Code that exists only to be inlined, and so is neither optimised nor emitted on its own.

    That halves the time to compile, and leaves its loops whole until their lengths are known.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _UsersCompiler(compiler.CompilerBase):
    """Compiles a user's function to mean what it does in Python, or else to raise."""

    def define_pipelines(self) -> list[PassManager]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(PythonSemantics, FixupArgs)
        passes.add_pass_after(ConvertArms, PythonSemantics)
        passes.passes = [
            (GuardedLowering if step is NativeLowering else step, about)
            for step, about in passes.passes
        ]
        passes.finalize()
        return [passes]


CHECKING_BOUNDS = ContextVar("CHECKING_BOUNDS", default=False)
"""Set for a kernel that holds a user's part, which may hand our functions an array too short."""


def _compile(function: Function, arguments: tuple[types.Type, ...]) -> compiler.CompileResult:
    function = compiled_version(function, arguments)
    if not is_built_in(function):
        return _compile_once(function, arguments, check_bounds=True, code=CodeDigest([function]))
    is_engine = function.__module__.startswith("tftrun.engine")
    check_bounds = CHECKING_BOUNDS.get() and not is_engine
    return _compile_once(function, arguments, check_bounds=check_bounds, code=None)


@cache
def _compile_once(
    function: Function,
    arguments: tuple[types.Type, ...],
    check_bounds: bool,
    code: CodeDigest | None,
) -> compiler.CompileResult:
    """`code` is given for a user's function, which is compiled again when its globals change."""
    flags = compiler.Flags()
    flags.nrt = True
    flags.forceinline = True
    flags.no_compile = True
    flags.no_cpython_wrapper = True
    flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    flags.boundscheck = check_bounds
    target = cpu_target.target_context
    library = _InlineOnlyLibrary(target.codegen(), function.__name__)
    pipeline = _UsersCompiler if code else compiler.Compiler
    return compiler.compile_extra(
        cpu_target.typing_context,
        target,
        function,
        arguments,
        return_type=None,
        flags=flags,
        locals={},
        library=library,
        pipeline_class=pipeline,
    )


@cache
def call_template(function: Function) -> type[AbstractTemplate]:
    """How a call to one function, or to one method of any class that has it, is typed."""
    parameters = utils.pysignature(function)

    class Call(AbstractTemplate):
        key = function

        def generic(self, args: tuple[types.Type, ...], kwargs: dict[str, types.Type]) -> Signature:
            owner = [self.this] if hasattr(self, "this") else []
            given = parameters.bind(*owner, *args, **kwargs)
            given.apply_defaults()
            kinds = tuple(_argument_type(argument) for argument in given.args)
            signature = _compile(function, kinds).signature
            signature = signature.replace(pysig=parameters)
            return signature.as_method() if owner else signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> Value:
        result = _compile(function, tuple(signature.args))
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)

    return Call


def _argument_type(argument: object) -> types.Type:
    """An argument is given as its type, and a default as its value."""
    kind = argument if isinstance(argument, types.Type) else types.Omitted(argument)
    return types.unliteral(kind)


def register_functions() -> None:
    """Make the functions that carry the `compiled` mark callable from compiled code."""
    for function in filter(inspect.isfunction, [*COMPILED, *SUBSTITUTED]):
        _register(function)


@cache
def _register(function: Function) -> None:
    infer_global(function, types.Function(call_template(function)))
