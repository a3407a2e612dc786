"""Compiles a user's function to mean what it does in Python, or else notes why it cannot."""

import re
import warnings

from numba.core import compiler
from numba.core.codegen import CodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.errors import NumbaWarning, TypingError
from numba.core.registry import cpu_target
from numba.core.typed_passes import NativeLowering, NopythonTypeInference
from numba.core.untyped_passes import FixupArgs, InlineClosureLikes

from tftrun.engine.jit.arms import ConvertArms
from tftrun.engine.jit.calls import ATTEMPT, EXPLAINED, Arguments, register_functions
from tftrun.engine.jit.guards import GuardedLowering
from tftrun.engine.jit.mismatches import mismatches
from tftrun.engine.jit.problems import vague_problem
from tftrun.engine.jit.rewrites import PythonExpressions, PythonStatements
from tftrun.engine.jit.substitutes import Function
from tftrun.engine.jit.vocabulary import UsersContext
from tftrun.engine.lines import Line

register_functions()  # those of the draws, which have only now been imported


def compile_users(
    function: Function, arguments: Arguments, flags: compiler.Flags, library: CodeLibrary
) -> compiler.CompileResult:
    contexts = UsersContext(), cpu_target.target_context
    try:
        with warnings.catch_warnings(action="ignore", category=NumbaWarning):  # advice on speed
            return compiler.compile_extra(
                *contexts, function, arguments, None, flags, {}, library, _UsersCompiler
            )
    except Exception as error:  # numba refuses some code with errors of any class
        if EXPLAINED not in str(error):
            ATTEMPT.get().problems.append(vague_problem(_line_of(error, function)))
        raise TypingError(EXPLAINED) from error


def _line_of(error: Exception, function: Function) -> Line:
    code = function.__code__
    location = getattr(error, "loc", None)
    if location and location.filename == code.co_filename:
        return Line.of(code, location.line)
    named = re.search(rf"{re.escape(code.co_filename)} \((\d+)", str(error))
    return Line.of(code, int(named[1])) if named else Line.of_definition(code)


@register_pass(mutates_CFG=True, analysis_only=False)
class _ExplainedInference(NopythonTypeInference):
    _name = "tftrun_explained_inference"

    def run_pass(self, state: compiler.StateDict) -> bool:
        try:
            return super().run_pass(state)
        except Exception as error:
            problems = mismatches(state)
            if not problems:
                raise
            ATTEMPT.get().problems.extend(problems)
            raise TypingError(EXPLAINED) from error


class _UsersCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(PythonStatements, FixupArgs)
        passes.add_pass_after(ConvertArms, PythonStatements)
        passes.add_pass_after(PythonExpressions, InlineClosureLikes)
        ours = {NativeLowering: GuardedLowering, NopythonTypeInference: _ExplainedInference}
        passes.passes = [(ours.get(step, step), about) for step, about in passes.passes]
        passes.finalize()
        return [passes]
