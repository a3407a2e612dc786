"""Shortcuts that the tests share."""

import re
import shlex
import signal
import subprocess
import sys
import textwrap
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import tftrun
from tftrun.config.catalog import Catalog
from tftrun.config.cells import sweep
from tftrun.config.compose import Composer
from tftrun.config.overrides import parse
from tftrun.core.capability import ROLES
from tftrun.core.outcome import Outcome
from tftrun.engine.assemble import assemble
from tftrun.engine.block import Block
from tftrun.report.sections import sections_of
from tftrun.store.timing import TIMING_FILE

ROOT = Path(__file__).parents[1]
CITIES = Path(__file__).parents[1] / "examples" / "data" / "city_temperatures.csv"
CATALOG = Catalog()
COMPOSER = Composer(CATALOG)
TFTRUN = [sys.executable, "-m", "tftrun"]


def config(overrides):
    (cell,) = sweep(COMPOSER, parse(shlex.split(overrides), COMPOSER))
    return cell.config


def measure(overrides):
    chosen = config(overrides)
    return Block(chosen, range(chosen.runs)).play()


def measure_without_lanes(overrides):
    chosen = config(overrides)
    block = Block(chosen, range(chosen.runs))
    block._in_lanes = lambda: None
    return block.play()


def assert_same_measurements(first, second):
    """To the bit."""
    for name in ("mean", "squares", "traces"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)
    for name, values in first.rows[0].items():
        np.testing.assert_array_equal(values, second.rows[0][name], name)


def play(overrides):
    """A cell's row per run, without the store."""
    return pd.DataFrame(measure(overrides).rows[0])


def parts(overrides, seed=0):
    return assemble(config(overrides), dict.fromkeys(ROLES, np.random.default_rng(seed)))


def taught(overrides, pulls):
    """An agent that has seen these (arm, reward) pairs."""
    agent = parts(overrides).agent
    for arm, reward in pulls:
        agent.policy(None)
        agent.observe(Outcome(arm, float(reward)))
    return agent


def path(overrides):
    """The drift's path for one run, as steps × dimensions."""
    built, steps = parts(overrides), config(overrides).steps
    built.drift.start()
    dimensions = range(built.env.dimensions)
    return np.array([[built.drift.offset(t, i) for i in dimensions] for t in range(1, steps + 1)])


def agrees(values, expected, slack=0.0):
    """Whether the mean is within four standard errors of what is expected."""
    values = np.asarray(values, dtype=float)
    return abs(values.mean() - expected) <= 4 * values.std(ddof=1) / np.sqrt(len(values)) + slack


def command(line, **options):
    words = [*TFTRUN, *shlex.split(line)]
    return subprocess.run(words, capture_output=True, text=True, timeout=120, **options)


def start(line):
    """A command in a process group of its own, as a shell starts it."""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    hears = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # even if the tests ignore it
    return psutil.Popen([*TFTRUN, *shlex.split(line)], process_group=0, preexec_fn=hears, **pipes)


def until(condition, patience=120):
    """Wait for a condition to give something, and return that."""
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def contents(out):
    """Every file of a results folder, but for when each cell was made, and how long that took."""
    files = (file for file in Path(out).rglob("*") if file.is_file() and file.name != TIMING_FILE)
    read = {str(file.relative_to(out)): file.read_bytes() for file in files}
    return {name: re.sub(rb'"created": ".*"', b"", data) for name, data in read.items()}


def write(name, text):
    file = Path(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(textwrap.dedent(text), encoding="utf-8")


def own_agent(body, name="mine", mark="@compiled", top=""):
    """Write a user's agent whose `policy` has this body, for `--config-dir own agent=NAME`."""
    write(f"own/agent/{name}.yaml", f"_target_: {name}.Mine\n")
    write(
        f"own/{name}.py",
        f"""\
import numpy as np
from tftrun.core.agent import Agent
from tftrun.core.compiled import compiled
{top}
{mark}
class Mine(Agent):
    def __init__(self, task):
        self.choice = np.zeros(task.actions)
        self.t = 0

    def policy(self, cue):
        self.t += 1
{textwrap.indent(textwrap.dedent(body), " " * 8)}
        return self.choice
""",
    )


def own_module(source, **options):
    """Write own/mine.py, and an option named `mine` in each given group, for a class of it."""
    head = "import math, os, random, time\nimport numpy as np\nfrom tftrun import *\n"
    write("own/mine.py", head + textwrap.dedent(source))
    for group, spec in options.items():
        cls, _, keys = spec.partition(", ")
        text = f"{{_target_: mine.{cls}, {keys}}}"
        write(f"own/{group}/mine.yaml", f"mine: {text}" if group == "metrics" else text)


def line_of(text, file="own/mine.py"):
    """How a message names the one line that holds this text."""
    lines = Path(file).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return f"({Path(file).name}, line {number})"


def overview(results):
    """What the report of these results would hold, if they make one section of it."""
    (section,) = sections_of(results).values()
    return section.findings


def run_own(overrides):
    return tftrun.run(f"workers=1 out=o {overrides}", config_dir="own")


def failure(overrides):
    """The message of a command's one failed cell."""
    with pytest.raises(tftrun.RunError) as raised:
        run_own(overrides)
    (message,) = raised.value.failures
    return message
