"""Classes that the calling program holds: a notebook's, a script's, or a function's."""

import functools
import importlib
import linecache
import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

import tftrun
from tftrun import Agent, InputError, RunError
from tftrun.engine.users.class_digest import ClassDigest
from tftrun.engine.users.definitions import Definitions

WORLD = "env.means=[0,1] runs=2 steps=10 compile=false workers=1 out=o"
"""Always playing arm 0 costs a regret of 10, and arm 1 of 0."""
HEAD = "import functools, enum\nimport numpy as np\nfrom tftrun import *\n"


@pytest.fixture
def notebook(monkeypatch):
    """Runs a cell in a `__main__` of its own, with the source where a kernel keeps it."""
    main = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", main)
    cells = []

    def run_cell(source):
        cells.append(textwrap.dedent(source))
        file = f"<cell {len(cells)}>"
        monkeypatch.setitem(linecache.cache, file, (0, None, cells[-1].splitlines(True), file))
        exec(compile(cells[-1], file, "exec"), vars(main))
        return main

    run_cell(HEAD)
    return run_cell


@pytest.fixture
def module(monkeypatch, tmp_path):
    """Writes own_parts.py, and imports it anew."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def import_anew(source, name="own_parts"):
        write(f"{name}.py", HEAD + textwrap.dedent(source))
        importlib.invalidate_caches()
        sys.modules.pop(name, None)
        return importlib.import_module(name)

    yield import_anew
    for name in ("own_parts", "other_parts"):
        sys.modules.pop(name, None)


def playing(arm, name="Mine", base="Agent"):
    return f"class {name}({base}):\n    def policy(self, cue):\n        return np.eye(2)[{arm}]\n"


def outcome(agents, world=WORLD):
    """The regrets, and how many cells were played for them."""
    before = set(Path("o").glob("cells/*"))
    results = tftrun.run(world, agents=agents)
    return results.cells.regret.tolist(), len(set(Path("o").glob("cells/*")) - before)


def failure(cls, world=WORLD):
    with pytest.raises(RunError) as raised:
        tftrun.run(world, agents={"Mine": cls})
    return str(raised.value)


def version(cls):
    return Definitions({"it": cls}).get("it").version


def always(arm):
    class Always(Agent):
        def __init__(self, task, shift: int = 0, note: str = ""):
            self.choice = np.eye(task.actions)[(arm + shift) % 2]

        def policy(self, cue):
            return self.choice

    return Always


def test_a_redefinition_replays_that_agent_alone_and_takes_its_place(notebook):
    main = notebook("ARM = 0\n" + playing("ARM") + playing(1, "Other"))
    agents = {"Mine": main.Mine, "Other": main.Other, "Oracle": "agent=oracle"}
    assert outcome(agents) == ([10, 0, 0], 3)
    notebook("UNRELATED = 1\n\n\n" + playing("ARM"))
    assert outcome(agents | {"Mine": main.Mine}) == ([10, 0, 0], 0)
    notebook("ARM = 1")
    assert outcome(agents | {"Mine": main.Mine}) == ([0, 0, 0], 1)
    assert tftrun.load("o").cells.regret.tolist() == [0, 0, 0]
    assert {file.suffix for file in Path("o").rglob("*")} <= {
        "",
        ".json",
        ".parquet",
        ".yaml",
        ".lock",
    }


REACHED = {
    "an array": ("TABLE = np.array([{}])", "TABLE[0]"),
    "a helper's helper": ("def inner(): return {}\ndef outer(): return inner()", "outer()"),
    "a default": ("def helper(arm={}): return arm", "helper()"),
    "a closure": ("helper = (lambda arm: lambda: arm)({})", "helper()"),
    "a comprehension": ("ARM = {}", "[ARM for _ in 'a'][0]"),
    "a property": ("class Box:\n  @property\n  def arm(self): return {}\nBOX = Box()", "BOX.arm"),
    "a cache": ("@functools.cache\ndef down(n): return down(n - 1) if n else {}", "down(2)"),
    "an enum": ("class Arm(enum.IntEnum):\n  BEST = {}", "Arm.BEST"),
    "a sentinel": ("A, B = object(), object()\nMODE = (A, B)[{}]", "int(MODE is B)"),
    "a cached property": (
        "class Box:\n  arm = functools.cached_property(lambda self: {})",
        "Box().arm",
    ),
    "a generic": (
        "import typing\nclass Box(typing.Generic[typing.TypeVar('T')]):\n  arm = {}",
        "Box.arm",
    ),
    "a partial": ("helper = functools.partial(max, {})", "helper(0)"),
    "a dataclass": (
        "import dataclasses\n@dataclasses.dataclass\nclass Box:\n  arm: int = {}",
        "dataclasses.replace(Box()).arm",
    ),
    "a named tuple": ("import typing\nclass Box(typing.NamedTuple):\n  arm: int = {}", "Box().arm"),
    "a distribution": ("from scipy import stats\nLAW = stats.norm({})", "int(LAW.mean())"),
    "a jitted function": ("import numba\nARM = {}\nf = numba.njit(lambda: ARM)", "f.py_func()"),
}


@pytest.mark.parametrize(("cell", "arm"), REACHED.values(), ids=REACHED)
def test_a_copy_and_its_version_follow_all_that_the_class_reaches(notebook, cell, arm):
    main = notebook(playing(arm))
    versions = []
    for chosen in (0, 1, 0):
        notebook(cell.format(chosen))
        definition = Definitions().get("__main__.Mine")
        copy = definition.copy({})
        assert copy is not main.Mine
        assert copy().policy(None)[chosen] == 1
        versions.append(definition.version)
        np.random.random()  # noqa: NPY002 - a distribution holds this generator
    assert versions[0] == versions[2] != versions[1]


DATA = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text("ab", max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.tuples(inner, inner),
)


@given(DATA, DATA)
def test_two_values_share_a_version_only_if_they_are_alike(first, second):
    digests = [ClassDigest(type("C", (), {"x": x}), sys.modules).text for x in (first, second)]
    assert (digests[0] == digests[1]) == (repr(first) == repr(second))


def test_classes_of_one_name_stay_apart_and_take_settings():
    agents = {
        "zero": always(0),
        "one": always(1),
        "swept": (always(0), "agent.shift=1,2"),
        "partial": functools.partial(always(1), shift=np.int64(1), note="a, b"),
    }
    assert outcome(agents) == ([10, 0, 0, 10, 10], 5)
    assert outcome({"another": always(1)}) == ([0], 1)
    assert len(tftrun.load("o")) == 6


def test_a_compiled_class_is_compiled_again_for_a_new_global(notebook):
    main = notebook("""
        @compiled
        def arm():
            return ARM

        @compiled
        class Mine(Agent):
            def __init__(self):
                self.choice = np.zeros(2)

            def policy(self, cue):
                self.choice[arm()] = 1
                return self.choice
        """)
    for arm, regret in ((0, 10), (1, 0)):
        notebook(f"ARM = {arm}")
        (cell,) = tftrun.run(f"{WORLD} compile=true", agents={"Mine": main.Mine})
        assert cell.summary.provenance.compiled
        assert cell.estimate("regret").mean == regret


def test_a_world_and_an_agent_share_their_classes_and_capabilities(notebook):
    main = notebook("""
        from __future__ import annotations
        from typing import Literal, Protocol

        class Side(enum.Enum):
            LEFT, RIGHT = 0, 1

        @capability("env", "a sign")
        class Signed(Protocol):
            sign: Side

        class World(Env):
            actions, dimensions, sign = 2, 2, Side.RIGHT
            provides = {Trait.REWARDS, Signed}

            def advance(self, t, offsets):
                pass

            def cue(self):
                return self.sign

            def step(self, policy):
                return Outcome(int(policy[1]), policy[1])

        class Mine(Agent):
            needs = {Signed}

            def __init__(self, mood: Literal["calm"] = "calm"):
                pass

            def policy(self, cue):
                return np.eye(2)[int(cue is Side.RIGHT)]

        class Right(Metric):
            gauges = curves = ("right",)

            def __init__(self):
                self.right = 0.0

            def record(self, env, agent, policy, outcome):
                self.right = float(env.sign is Side.RIGHT)
        """)
    world = "env=__main__.World +metrics=__main__.Right runs=2 steps=10 workers=1 compile=false"
    results = tftrun.run(world, agents={"Mine": main.Mine})
    assert results.cells[["reward", "right"]].to_numpy().tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("top", "line", "message"),
    [
        ("SEEN = []", "SEEN.append(0); arm = len(SEEN) > 10", "changes SEEN, which all runs"),
        ("", "Mine.n = getattr(Mine, 'n', 0) + 1; arm = Mine.n > 10", "changes Mine.n, which"),
        ("g = np.random.default_rng(0)", "arm = g.integers(2)", "uses g, which is not the run's"),
        ("from random import random", "arm = random() < 0.5", "uses random, which is not"),
        ("", "arm = [][0]", "raised IndexError"),
    ],
)
def test_a_fault_is_traced_to_its_line_and_spares_the_notebook(notebook, top, line, message):
    notebook(top)
    main = notebook(playing("int(arm)").replace("return", f"{line}\n        return"))
    before = version(main.Mine)
    assert f"Mine.policy (<cell 3>, line 3) {message}" in failure(main.Mine)
    assert version(main.Mine) == before


def test_a_file_that_it_reads_is_an_input(notebook):
    main = notebook(playing("np.load('arm.npy')"))
    for arm, regret in ((0, 10), (1, 0)):
        np.save("arm.npy", arm)
        assert outcome({"Mine": main.Mine}) == ([regret], 1)


def test_each_module_is_tracked_apart(module):
    other = module(
        "import threading\nLOCK = threading.Lock()\n" + playing("LOCK.locked() + 1"), "other_parts"
    )
    assert outcome({"Mine": module(playing(0)).Mine, "Other": other.Mine}) == ([10, 0], 2)
    assert outcome({"Mine": module(playing(1)).Mine, "Other": other.Mine}) == ([0, 0], 1)


def test_a_module_plays_as_the_caller_has_it(module, notebook):
    parts = module("ARM = 0\ndef arm(): return ARM\n" + playing("arm()"))
    main = notebook("import own_parts\n" + playing("own_parts.arm()"))
    agents = {"Theirs": parts.Mine, "Mine": main.Mine}
    assert outcome(agents) == ([10, 10], 2)
    parts.ARM = 1
    assert outcome(agents) == ([0, 0], 2)
    assert tftrun.load("o").cells.regret.tolist() == [0, 0]
    assert sys.modules["own_parts"] is parts


def locking():
    lock = threading.Lock()
    return type("Mine", (Agent,), {"policy": lambda self, cue: lock})


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (Agent(), r"agents\['Mine'\] is an instance"),
        (always, "not the function always"),
        (dict, "dict must subclass tftrun.Agent"),
        ((always(0), {"shift": 1}), "or a pair such as"),
        ((always(0), "agent.shfit=1"), "did you mean 'shift'"),
        (functools.partial(always(0), 1), "by name"),
        (functools.partial(always(0), shift=abs), "cannot be stored as a setting"),
        (locking(), "Mine uses lock, which cannot be copied"),
        ("agent=__main__.Mien", "has no class Mien; did you mean 'Mine'"),
        ("agent=__main__.Mine", r"Mine.policy \(<cell 2>, line 2\) uses globals\(\)"),
    ],
)
def test_what_cannot_play_is_refused_before_anything_runs(notebook, choice, message):
    notebook(playing("globals().get('ARM', 0)"))
    with pytest.raises(InputError, match=message):
        tftrun.run(WORLD, agents={"Mine": choice})
    assert not Path("o").exists()


def test_two_threads_each_get_their_own_class():
    def regrets(arm):
        return tftrun.run(f"{WORLD}{arm}", agents={"Mine": always(arm)}).cells.regret.tolist()

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(regrets, (0, 1))) == [[10], [0]]


@pytest.mark.usefixtures("hearing_ctrl_c")
def test_ctrl_c_ends_each_call_even_if_it_is_swallowed(notebook):
    main = notebook("""
        import signal

        class Mine(Agent):
            def policy(self, cue):
                try:
                    signal.raise_signal(signal.SIGINT)
                except KeyboardInterrupt:
                    raise ValueError("as a library may") from None
        """)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            tftrun.run(WORLD, agents={"Mine": main.Mine})


SCRIPT = """
WORDS = {"one", "two", "three"}

class Mine(Agent):
    def __init__(self, rng):
        self.rng = rng

    def policy(self, cue):
        return self.rng.dirichlet([len(WORDS), "a" in {"a", "b", "c"}, 1, 1])

for place in PLACES:
    results = run(f"runs=3 steps=9 seed=1,2 compile=false {place}", agents={"Mine": Mine})
    print(results.cells.regret.tolist())
"""


def test_an_unguarded_script_plays_alike_on_workers_and_is_reused_elsewhere(notebook, capsys):
    write("script.py", f"{HEAD}PLACES = ['workers=2 out=o']{SCRIPT}")
    environment = os.environ | {"PYTHONHASHSEED": "1"}  # so its sets have an order of their own
    on_workers = subprocess.check_output([sys.executable, "script.py"], env=environment, text=True)
    stored = set(Path("o").glob("cells/*"))
    notebook(f"PLACES = ['workers=2 out=o', 'workers=1 out=alone']{SCRIPT}")
    assert capsys.readouterr().out == 2 * on_workers
    assert set(Path("o").glob("cells/*")) == stored
