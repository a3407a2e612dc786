"""A cell is played again after a change to anything that its parts import, open or read."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support import command, failure, own_agent, own_module, run_own, write

import tftrun
from tftrun.api import carry_out
from tftrun.config.request import Request
from tftrun.runners.execute import Progress, Tally

TWO_ARMS = "agent=mine env.means=[0,1] runs=2 steps=20"


def outcome(line=TWO_ARMS):
    """The regrets, and how many cells were played for them."""
    request = Request(f"workers=1 out=o {line}".split(), config_dirs=["own"])
    results, failures = carry_out(request, Progress(), tally := Tally())
    assert not failures
    return results.cells.regret.tolist(), len(tally.computed)


def text_file(name, template="{}"):
    return lambda arm: write(name, template.format(arm))


def database(arm):
    Path("arms.db").unlink(missing_ok=True)
    with closing(sqlite3.connect("arms.db")) as connection:
        connection.execute(f"pragma user_version = {arm}")


def flag(arm):
    write("flags/other", "")
    Path("flags/on").touch() if arm else Path("flags/on").unlink(missing_ok=True)


SOURCES = {
    "a file": ("int(open('arm' + '.txt').read())", text_file("arm.txt")),
    "beside the module": (
        "int(Path(__file__).with_name('arm' + '.txt').read_text())",
        text_file("own/arm.txt"),
    ),
    "through NumPy": ("int(np.loadtxt('arm' + '.txt'))", text_file("arm.txt")),
    "through a cache": ("cached('arm' + '.txt')", text_file("arm.txt")),
    "through C": (
        "pyarrow.parquet.ParquetFile('arm.pq').read()['arm'][0].as_py()",
        lambda arm: pd.DataFrame({"arm": [arm]}).to_parquet("arm.pq"),
    ),
    "a folder of Parquet": (
        "int(pandas.read_parquet('par' + 'ts').arm[0])",
        lambda arm: write("parts/_", "") or pd.DataFrame({"arm": [arm]}).to_parquet("parts/a.pq"),
    ),
    "a database": (
        "sqlite3.connect('arms' + '.db').execute('pragma user_version').fetchone()[0]",
        database,
    ),
    "a package without __init__": (
        "importlib.import_module('space.chosen').ARM",
        text_file("own/space/chosen.py", "ARM = {}"),
    ),
    "a script": ("runpy.run_path('a' + '.py')['ARM']", text_file("a.py", "ARM = {}")),
    "whether a file exists": ("int(Path('flags', 'on').exists())", flag),
    "a listing": ("len(os.listdir('flags')) - 1", flag),
    "a variable": ("int(os.getenv('ARM'))", lambda arm: os.environ.update(ARM=str(arm))),
}
TOP = """\
import functools, importlib, os, runpy, sqlite3, subprocess, pandas, pyarrow.parquet
from pathlib import Path
cached = functools.cache(lambda name: int(Path(name).read_text()))
"""


@pytest.mark.parametrize("source", SOURCES)
def test_an_edit_is_seen_and_nothing_else_plays_the_cell_again(source, monkeypatch):
    expression, set_arm = SOURCES[source]
    monkeypatch.setenv("ARM", "")
    own_agent(f"if self.t == 1: self.choice[{expression}] = 1", mark="", top=TOP)
    for arm, expected in ((0, ([20], 1)), (0, ([20], 0)), (1, ([0], 1)), (0, ([20], 0))):
        set_arm(arm)
        assert outcome() == expected
    assert str(Path.cwd()) not in next(Path("o").rglob("summary.json")).read_text()


def test_a_file_that_the_constructor_opens_is_seen_by_workers_and_by_every_cell():
    own_module(
        """
        class Mine(Agent):
            def __init__(self):
                self.p = np.eye(2)[int(open("arm" + ".txt").read())]
            def policy(self, cue):
                return self.p
        """,
        agent="Mine",
    )
    line = f"--config-dir own -m {TWO_ARMS} seed=range(4) out=o workers="
    for arm, workers, computed in ((0, 2, 4), (0, 1, 0), (1, 1, 4)):
        write("arm.txt", str(arm))
        assert f"{computed} cells computed" in command(f"{line}{workers}").stdout
        assert tftrun.load("o").cells.regret.tolist() == [20 - 20 * arm] * 4


def test_a_module_that_appears_is_seen():
    top = "try:\n    from extra import ARM\nexcept ImportError:\n    ARM = 0"
    own_agent("self.choice[ARM] = 1", mark="", top=top)
    assert outcome() == ([20], 1)
    write("own/extra.py", "ARM = 1")
    assert outcome() == ([0], 1)


def test_a_cell_that_starts_another_program_is_never_reused():
    body = "if self.t == 1: self.choice[int(subprocess.check_output('cat a*t', shell=True))] = 1"
    own_agent(body, mark="", top=TOP)
    for arm in (0, 1):
        write("arm.txt", str(arm))
        assert outcome() == ([20 - 20 * arm], 1)


def test_a_log_and_a_temporary_file_are_no_inputs():
    body = """\
    self.choice[1] = 1
    with open("log.txt", "a") as log, tempfile.TemporaryFile() as scratch:
        print(self.t, file=log)"""
    own_agent(body, mark="", top="import tempfile")
    assert [outcome(), outcome()] == [([0], 1), ([0], 0)]


def test_a_log_that_stays_open_is_no_input():
    top = "import logging\nlogging.basicConfig(filename='agent.log', level='INFO')"
    own_agent("self.choice[1] = 1\nlogging.info('step')", mark="", top=top)
    for computed in (1, 0):
        assert f"{computed} cells computed" in command(f"-cd own {TWO_ARMS} out=o").stdout


def test_a_global_that_comes_from_a_file_is_not_frozen_in_a_kernel():
    own_agent("self.choice[ARM] = 1", top="ARM = int(open('arm.txt').read())")
    for arm in (0, 1):
        write("arm.txt", str(arm))
        assert run_own(f"{TWO_ARMS} seed={arm} out=o{arm}").cells.regret[0] == 20 - 20 * arm


def test_a_global_that_the_constructor_sets_is_not_frozen_either():
    own_module(
        """
        ARM = 0

        @compiled
        def chosen():
            return ARM

        @compiled
        class Mine(Agent):
            def __init__(self, arm: int):
                global ARM
                ARM, self.p = arm, np.zeros(2)
            def policy(self, cue):
                self.p[chosen()] = 1
                return self.p
        """,
        agent="Mine, arm: 0",
    )
    results = run_own(f"{TWO_ARMS} agent.arm=0,1")
    assert results.cells.regret.tolist() == [20, 0]
    assert all(cell.summary.provenance.compiled for cell in results)


def test_one_cell_leaves_nothing_in_a_module_for_the_next():
    own_module(
        """
        POLICIES = {}

        class Mine(Agent):
            def __init__(self, arm: int):
                self.p = POLICIES.setdefault("only", np.eye(2)[arm])
            def policy(self, cue):
                return self.p
        """,
        agent="Mine, arm: 0",
    )
    assert run_own(f"{TWO_ARMS} agent.arm=0,1").cells.regret.tolist() == [20, 0]


def install(version, arm):
    """As `pip install --target` would, with a module that cannot be imported."""
    for old in Path("site").glob("*.dist-info"):
        (old / "RECORD").unlink()
    write("site/toolkit/__init__.py", f"ARM = {arm}\ndef film():\n    import toolkit.film.codec")
    write("site/toolkit/film/__init__.py", "raise ImportError('needs moviepy')")
    write(f"site/toolkit-{version}.dist-info/RECORD", "toolkit/__init__.py,sha256=0,0")


def test_a_library_counts_by_its_version_and_is_never_walked():
    own_agent("self.choice[toolkit.ARM] = 1", mark="", top="import toolkit")
    environment = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    for version, arm, computed in (("1.0", 0, 1), ("1.0", 0, 0), ("1.10", 1, 1)):
        install(version, f"{arm}  # {version}")
        done = command(f"--config-dir own {TWO_ARMS} out=o", env=environment)
        assert f"{computed} cells computed" in done.stdout, done.stderr
        cell = tftrun.load("o").one()
        assert cell.estimate("regret").mean == 20 - 20 * arm
        assert [each.name for each in cell.summary.inputs if each.kind == "file"] == ["own/mine.py"]


def test_the_callers_modules_are_set_aside_and_given_back(monkeypatch):
    own_agent("self.choice[0] = 1", mark="")
    monkeypatch.syspath_prepend("own")
    stale = __import__("mine")
    path = list(sys.path)
    own_agent("self.choice[1] = 1", mark="")
    assert outcome() == ([0], 1)
    assert (sys.modules.pop("mine"), sys.path) == (stale, path)


def test_a_file_that_changes_while_the_cell_plays_fails_it():
    write("arm.txt", "0")
    body = """\
    self.choice[0] = len(open("arm.txt").read()) > 0
    os.system("echo >> arm.txt")"""
    own_agent(body, mark="", top=TOP)
    assert "arm.txt changed while it played" in failure(f"{TWO_ARMS} steps=2")
