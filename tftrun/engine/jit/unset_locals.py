"""Makes a user's function raise, as Python does, when it reads a local that it has not set."""

from collections.abc import Callable, Sequence

from llvmlite.ir import IRBuilder, Value
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.base import BaseContext
from numba.core.extending import intrinsic
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature

from tftrun.engine.jit.editing import Emitter
from tftrun.engine.jit.guards import raise_if
from tftrun.engine.lines import Line


def guard_unset_locals(function: ir.FunctionIR) -> None:
    """numba reads a local that has not been set as 0, where Python raises.

    Each local that may be unset gets a flag, which is raised on assignment and tested on reading.
    """
    doubtful = _possibly_unset_reads(function.blocks)
    entry = function.blocks[min(function.blocks)]
    names = sorted(set().union(*doubtful.values()))
    flags = {name: entry.scope.make_temp(entry.loc) for name in names}
    for block in function.blocks.values():
        body: list[ir.Stmt] = []
        if block is entry:
            for flag in flags.values():
                Emitter(block, body, block.loc).constant(False, flag)
        for statement in block.body:
            emitter = Emitter(block, body, statement.loc)
            for name in doubtful.get(id(statement), ()):
                line = Line.of(function.func_id.code, statement.loc.line)
                source_name = name.partition(".")[0]  # numba numbers its copies: `x.1`
                message = f"{line} reads '{source_name}' before it is set; set it first"
                emitter.call(_require, flags[name], emitter.constant(message))
            body.append(statement)
            if isinstance(statement, ir.Assign) and statement.target.name in flags:
                emitter.constant(True, flags[statement.target.name])
        block.body = body


def _possibly_unset_reads(blocks: dict[int, ir.Block]) -> dict[int, list[str]]:
    """For each statement, by id, the locals that it reads and that some path leaves unset."""
    reads = {}
    for label, unset in _unset_on_entry(blocks).items():
        for statement in blocks[label].body:
            names = [variable.name for variable in statement.list_vars()]
            if isinstance(statement, ir.Assign):
                names.remove(statement.target.name)
            reads[id(statement)] = sorted(unset.intersection(names))
            if isinstance(statement, ir.Assign):
                unset.discard(statement.target.name)
    return reads


def _unset_on_entry(blocks: dict[int, ir.Block]) -> dict[int, set[str]]:
    """For each block, by label, the locals that some path to it leaves unset."""
    assigned = {}
    for label, block in blocks.items():
        assigned[label] = {statement.target.name for statement in block.find_insts(ir.Assign)}
    variables: set[str] = set().union(*assigned.values())

    entry = min(blocks)
    unset: dict[int, set[str]] = {label: set() for label in blocks}
    unset[entry] = {name for name in variables if not name.startswith("$")}  # not temporaries
    graph = compute_cfg_from_blocks(blocks)
    pending = [entry]
    while pending:
        label = pending.pop()
        for successor, _ in graph.successors(label):
            added = unset[label] - assigned[label] - unset[successor]
            if added:
                unset[successor] |= added
                pending.append(successor)
    return unset


@intrinsic(prefer_literal=True)
def _require(
    typing_context: TypingContext, holds: types.Type, message: types.Type
) -> tuple[Signature, Callable[..., object]] | None:
    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: Sequence[Value]
    ) -> None:
        raise_if(context, builder, builder.not_(args[0]), message.literal_value)

    if isinstance(message, types.StringLiteral):
        return types.none(types.boolean, message), generate
    return None
