"""Plays one block of a cell's runs: the unit of work that a process is given."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from tftrun.cell import Config
from tftrun.engine.assemble import Parts, assemble
from tftrun.engine.jit.layout import Image, NotCompiledError
from tftrun.engine.ledger import Ledger
from tftrun.engine.loop import Mover, Player
from tftrun.engine.source import is_built_in
from tftrun.engine.streams import ROLES, Stream
from tftrun.engine.tape import Tape
from tftrun.errors import InputError
from tftrun.protocol import Trait
from tftrun.store.measurements import Measurements


class Interpreted:
    """Plays a root part as Python, constructing it afresh for each run."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self.make = make
        self.root: Any = None

    def __call__(self, first_run: int, runs: int, first: int, steps: int) -> None:
        for slot in range(runs):
            if first == 1:
                self.root = self.make()
                self.root.start(first_run + slot)
            self.root.play(slot, first, steps)


class Compiled:
    """Plays a root part through its kernel, which restores its first state for each run."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self.image = Image(root)
        from tftrun.engine.jit.kernel import kernel  # numba is slow to import

        self.kernel = kernel(self.image.layout)

    def __call__(self, first_run: int, runs: int, first: int, steps: int) -> None:
        self.kernel(self.image.address, self.image.snapshot, first_run, runs, first, steps)


class Block:
    def __init__(self, config: Config, runs: range) -> None:
        self.config = config
        self.runs = runs
        self.streams = {role: Stream(config.seed, role, runs) for role in ROLES}
        parts = self.parts()
        self.caveats = parts.caveats
        self.tape = Tape(config.steps, parts)
        replayed = Trait.RECORDED in parts.env.provides
        self.ledger = Ledger(config, parts.metrics, runs, replayed, self.tape)
        self.compiled = config.compile
        """Whether all that has been prepared so far runs compiled."""

    def parts(self) -> Parts:
        return assemble(self.config, {role: stream.rng for role, stream in self.streams.items()})

    def mover(self) -> Mover:
        return Mover(self.parts().drift, self.streams["drift"], self.tape)

    def player(self) -> Player:
        streams = self.streams["env"], self.streams["agent"]
        return Player(self.parts(), *streams, self.tape)

    def prepare(self, make: Callable[[], Any]) -> Compiled | Interpreted:
        if self.config.compile:
            try:
                return Compiled(make())
            except NotCompiledError:
                self.compiled = False
        return Interpreted(make)

    def play(self) -> Measurements:
        move, play = self.prepare(self.mover), self.prepare(self.player)
        enter = self.prepare(lambda: self.ledger)
        slots, rows, _ = self.tape.path.shape
        runs, steps = len(self.runs), self.config.steps
        surveyed = defaultdict(list)
        for run in range(0, runs, slots):
            for first in range(1, steps + 1, rows):
                batch = run, min(slots, runs - run), first, min(rows, steps + 1 - first)
                move(*batch)
                play(*batch)
                enter(*batch)
            for metric in play.root.parts.metrics:
                for name, value in metric.survey(play.root.env).items():
                    surveyed[name].append(value)
        measured = self.ledger.measurements()
        measured.rows[0] |= {name: np.array(values) for name, values in surveyed.items()}
        measured.compiled, measured.caveats = self.compiled, self.caveats
        metrics = self.ledger.metrics
        measured.own = [name for m in metrics if not is_built_in(m) for name in m.gauges]
        return measured

    def rehearse(self) -> None:
        """Show each run's path to an environment that may refuse it, without playing."""
        move, env = self.prepare(self.mover), self.parts().env
        for run in range(len(self.runs)):
            move(run, 1, 1, self.config.steps)
            self.streams["env"].rewind(run)
            env.start()
            try:
                env.preview(self.tape.path[0])
            except ValueError as error:
                names = f"env={self.config.env['name']} drift={self.config.drift['name']}"
                raise InputError(f"{names}: {error} in run {run}") from None
