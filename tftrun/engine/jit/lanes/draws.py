"""Random numbers in lanes. Each lane has its own run's SFC64 stream, and draws only while active.

The distributions are read from numba's source, which the scalar kernels use too.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.np.random import distributions, generator_core

from tftrun.engine.jit import generator
from tftrun.engine.jit.lanes.masks import Code
from tftrun.engine.jit.lanes.numbers import BOOL, FLOAT, INT, Number, vector_of
from tftrun.engine.jit.lanes.storage import Registers, Storage
from tftrun.engine.streams import WORDS


@dataclass(frozen=True)
class Generator:
    state: Storage


def _step(code: Code, rng: Generator) -> tuple[ir.Value, list[ir.Value]]:
    state = [code.spread(rng.state.load(code, word)) for word in range(WORDS)]
    return generator.sfc64_step(code.builder, state)


def next_word(code: Code, rng: Generator) -> ir.Value:
    drawn, following = _step(code, rng)
    for word, value in enumerate(following):
        rng.state.store(code, word, value)
    return drawn


def next_double(code: Code, rng: Generator) -> Number:
    top_bits = code.apply(operator.rshift, next_word(code, rng), 11)
    return code.apply(operator.mul, top_bits, 2.0**-53)


BITS: dict[object, Callable[..., Any]] = {
    generator_core.next_uint64: next_word,
    generator_core.next_double: next_double,
    generator.peek: lambda code, rng: _step(code, rng)[0],
    generator.likely: lambda code, condition: condition,
}
METHODS: dict[str, Callable[..., Any]] = {
    "random": generator_core.next_double,
    "standard_normal": generator.standard_normal,
    "normal": distributions.random_normal,
    "standard_exponential": distributions.random_standard_exponential,
    "standard_t": distributions.random_standard_t,
    "pareto": distributions.random_pareto,
    "beta": distributions.random_beta,
}
LONG = (
    distributions.random_normal,
    distributions.random_standard_normal,
    distributions.random_standard_exponential,
    distributions.random_standard_gamma,
    distributions.random_beta,
)
"""These are written once in a kernel and called, which keeps it quick to compile."""


def call_distribution(
    code: Code, name: str, write: Callable[..., Number], rng: Generator, *parameters: Number
) -> Number:
    """`write(code, rng, *parameters)` writes its body, if the kernel lacks that."""
    builder = code.builder
    variables = [code.variable(INT) for _ in range(WORDS)]
    for word, variable in enumerate(variables):
        builder.store(code.spread(rng.state.load(code, word)), variable)

    function = _distribution(builder.module, name, write, len(parameters))
    floats = [code.spread(code.cast(parameter, FLOAT)) for parameter in parameters]
    drawn = builder.call(function, [code.spread(code.mask), *variables, *floats])
    for word, variable in enumerate(variables):
        rng.state.store(code, word, builder.load(variable))
    return drawn


def _distribution(
    module: ir.Module, name: str, write: Callable[..., Number], parameters: int
) -> ir.Function:
    state = [vector_of(INT).as_pointer()] * WORDS
    floats = vector_of(FLOAT)
    signature = ir.FunctionType(floats, [vector_of(BOOL), *state, *[floats] * parameters])
    function = cgutils.get_or_insert_function(module, signature, name)
    if function.is_declaration:
        function.linkage = "internal"
        if name == distributions.random_normal.__name__:  # the rare case of `standard_normal`
            function.attributes.add("cold")
            function.attributes.add("noinline")
        mask, *arguments = function.args
        for variable in arguments[:WORDS]:
            variable.add_attribute("noalias")
        code = Code(function, mask)
        rng = Generator(Registers(arguments[:WORDS]))
        code.builder.ret(code.spread(write(code, rng, *arguments[WORDS:])))
    return function
