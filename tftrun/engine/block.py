"""Plays one block of a cell's runs: the unit of work that a process is given."""

from collections.abc import Callable
from typing import Any

from tftrun.cell import Config
from tftrun.engine.assemble import Parts, assemble
from tftrun.engine.jit.layout import Image, NotCompiledError
from tftrun.engine.ledger import Ledger
from tftrun.engine.loop import Mover, Player, Tape
from tftrun.engine.streams import ROLES, Stream
from tftrun.store.measurements import Measurements

Batch = Callable[[int, int, int, int], None]
"""Plays (first run, runs, first step, steps) of the tape."""


class Block:
    def __init__(self, config: Config, runs: range) -> None:
        self.config = config
        self.runs = runs
        self.streams = {role: Stream(config.seed, role, runs) for role in ROLES}
        parts = self.parts()
        self.tape = Tape(config.steps, parts.env.dimensions)
        self.ledger = Ledger(config, parts.metrics, runs)
        self.compiled = config.compile
        """Whether all that has been prepared so far runs compiled."""

    def parts(self) -> Parts:
        return assemble(self.config, {role: stream.rng for role, stream in self.streams.items()})

    def mover(self) -> Mover:
        return Mover(self.parts().drift, self.streams["drift"], self.tape)

    def player(self) -> Player:
        streams = self.streams["env"], self.streams["agent"]
        return Player(self.parts(), *streams, self.tape, self.ledger)

    def prepare(self, make: Callable[[], Any]) -> Batch:
        if self.config.compile:
            try:
                return _compiled(Image(make()))
            except NotCompiledError:
                self.compiled = False
        return _interpreted(make)

    def play(self) -> Measurements:
        move, play = self.prepare(self.mover), self.prepare(self.player)
        slots, rows, _ = self.tape.path.shape
        runs, steps = len(self.runs), self.config.steps
        for run in range(0, runs, slots):
            for first in range(1, steps + 1, rows):
                batch = run, min(slots, runs - run), first, min(rows, steps + 1 - first)
                move(*batch)
                play(*batch)
        measured = self.ledger.measurements()
        measured.compiled = self.compiled
        return measured


def _compiled(image: Image) -> Batch:
    from tftrun.engine.jit.kernel import kernel  # numba is slow to import

    function = kernel(image.layout)
    return lambda *batch: function(image.address, image.snapshot, *batch)


def _interpreted(make: Callable[[], Any]) -> Batch:
    part: Any = None

    def batch(first_run: int, runs: int, first: int, steps: int) -> None:
        nonlocal part
        for slot in range(runs):
            if first == 1:
                part = make()
                part.start(first_run + slot)
            part.play(slot, first, steps)

    return batch
