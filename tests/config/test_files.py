"""Experiment files, classes as options, formulas, and a Hydra user's habits."""

import re
import shlex
import sys
from pathlib import Path

import pytest
from omegaconf import OmegaConf
from support import write

import tftrun
from tftrun.cli.main import main
from tftrun.config.cells import sweep
from tftrun.config.overrides import split
from tftrun.config.request import Request
from tftrun.engine.users.workspace import importing_from

SMALL = "runs=2 steps=5 compile=false workers=1"
PARTS = """
import numpy as np
from tftrun import Agent, Drift, Metric

class Fixé(Agent):
    def __init__(self, task, arm: int, gain: float = 0.5, shape=(1, 2)):
        self.choice = np.eye(task.actions)[arm]
    def policy(self, cue):
        return self.choice

class Flat(Drift):
    def __init__(self, level: float = 0.25):
        self.level = level
    def offset(self, t, i):
        return self.level
"""
WIDE = """\
# @package _global_
defaults: [override /drift: jumps, override /hydra/launcher: basic]
env: {arms: 9}
hydra: {sweeper: {params: {seed: '1,2'}}}
"""


def request(line, **options):
    return Request(split(line), **options)


def cells(line, **options):
    asked = request(line, **options)
    with importing_from(asked.composer.catalog.module_folders()):
        return [cell for each in asked.sweeps.values() for cell in sweep(asked.composer, each)]


def ids(line, **options):
    return [cell.id for cell in cells(line, **options)]


def one(line, **options):
    (cell,) = cells(line, **options)
    return cell.config


def refusal(line, capsys):
    assert main(shlex.split(line)) == 2
    printed = capsys.readouterr()
    assert (printed.out, Path("outputs").exists()) == ("", False)
    (message,) = printed.err.splitlines()
    return message


def test_a_class_is_an_option_whose_keys_are_its_arguments():
    write("mine.py", PARTS)
    line = f"{SMALL} env.means=[0,1] agent=mine.Fixé agent.arm=0,1 drift=mine.Flat"
    table = tftrun.run(line).cells
    assert (
        table[["agent", "drift", "agent.gain"]].to_numpy().tolist() == [["Fixé", "Flat", 0.5]] * 2
    )
    assert table.regret.tolist() == [5, 0]
    assert "mine" not in sys.modules


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("agent=mine.Fixé", "agent.arm needs a value"),
        ("agent=mine.Fixé agent.amr=1", "unknown key 'agent.amr' for agent=Fixé; "),
        ("agent=mine.Fixed", "cannot import mine.Fixed"),
        ("agent=mine.Flat", "must subclass tftrun.Agent"),
        ("agent=kalman.yaml", "did you mean 'kalman'?"),
        ("agent/explor=ucb", "did you mean 'agent/explore'?"),
        ("~agent", "choose another"),
        ("~agent.alhpa", "did you mean 'alpha'?"),
        ("~agent.alpha", "agent.alpha needs a value"),
        ("absent.yaml", "cannot read absent.yaml"),
        ("a.yaml b.yml", "one experiment file"),
        ("--info", "tftrun list shows"),
        ("--cfg hydra", "--cfg job prints"),
        ("--resolve", "goes with --cfg job"),
        ("-cn absent", "there is no absent.yaml"),
        ("-c job steps=${eval:1/0}", "division by zero"),
        ("hydra/sweeper=optuna", "call tftrun.run from Optuna"),
        ("hydra/launcher=joblib", "use workers="),
        ("hydra.job.chdir=true", "out= sets the results folder"),
        ("hydra.rnu.dir=a", "did you mean 'hydra.run.dir'?"),
        ("out=${hydra:runtime.cwd}/a", "write a relative path"),
    ],
)
def test_a_bad_command_names_its_cause(line, cause, capsys):
    write("mine.py", PARTS)
    assert cause in refusal(line, capsys)


def test_named_agents_follow_the_commands_overrides():
    agents = {"K": "agent=kalman agent.q=1,2", "Q": "runs=4"}
    asked = request("runs=3 workers=1", agents=agents)
    values = {name: {k: s.values for k, s in each.items()} for name, each in asked.sweeps.items()}
    assert values["K"] == {"runs": [3], "workers": [1], "agent": ["kalman"], "agent.q": [1, 2]}
    assert values["Q"] == {"runs": [4], "workers": [1]}
    assert asked.command == f"tftrun.run('runs=3', agents={agents!r})"
    assert asked.out != request("runs=3", agents=agents | {"Q": "runs=5"}).out
    assert list(request("runs=3").sweeps) == [""]


KALMAN = "agent=kalman agent.q=0.5"
FILES = {
    "agent: {alpha: 2e-1}": "agent.alpha=0.2",
    "agent: kalman\nagent.q: 0.5": KALMAN,
    "agent: {name: kalman, q: 0.5}": KALMAN,
    "defaults: [config, override agent: kalman, _self_]\nagent: {q: 0.5}": KALMAN,
    "# @package _global_\ndefaults: [override /agent: kalman]\nagent: {q: 0.5}": KALMAN,
    "defaults: [_self_, agent: kalman, optional local: none]\nagent: {q: 0.5}": KALMAN,
    "defaults: [base]\nagent: {q: 0.5}": f"{KALMAN} seed=3",
    "agent: {explore: ucb}\nmetrics: [spectral]": "agent/explore=ucb metrics=spectral",
    "agent: ucb\nagent/detector: glr\nenv: bernoulli": "agent=ucb agent/detector=glr env=bernoulli",
    "agent: {_target_: tftrun.core.oracle.Oracle, name: oracle}": "agent=oracle",
    "T: 70\nsteps: ${T}\nreport: {title: '${x'}": "steps=70",
    "hydra: {sweeper: {params: {agent: 'ucb,kalman', seed: 4}}}": "agent=ucb,kalman seed=4",
    "hydra: {mode: RUN, sweeper: {params: {seed: '1,2'}}}": "",
    "defaults: [experiment: wide]\nenv: {arms: 3}": "env.arms=3 drift=jumps seed=1,2",
    "defaults: [_self_, experiment: wide]\nenv: {arms: 3}": "env.arms=9 drift=jumps seed=1,2",
}


@pytest.fixture
def project():
    """A folder that holds much besides the experiment."""
    write("é p/base.yml", "defaults: [agent: kalman]\nseed: 3")
    write("é p/experiment/wide.yaml", WIDE)
    for name in ("config", "runs/a", "env/lib/a", "other/agent/kalman", "study/league"):
        write(f"é p/{name}.yaml", "\ufeff# @package\n[broken")
    return "'é p/my paper.yml'"


@pytest.mark.parametrize(("text", "line"), FILES.items())
def test_a_file_gives_the_cells_of_its_command(text, line, project):
    Path("é p/config.yaml").unlink()
    write("é p/my paper.yml", text)
    assert ids(f"{project} runs=2") == ids(f"{line} runs=2")


def test_the_command_and_then_an_experiment_win_over_the_file(project):
    write("é p/mine.py", PARTS)
    write(
        "é p/my paper.yml",
        """\
        agent: {_target_: mine.Fixé, arm: 1}
        drift: periodic
        env: {arms: 3, sigma: 2}
        metrics: spectral
        steps: 50
        """,
    )
    own = {"_target_": "mine.Fixé", "name": "Fixé", "arm": 1, "gain": 0.1}
    assert one(f"{project} agent.gain=0.1").agent == own
    line = "agent=kalman +experiment=wide seed=5"
    plain = "agent=kalman drift=jumps env.arms=9 env.sigma=2 seed=5 metrics=[spectral,tft]"
    assert ids(f"{project} {line} +metrics=tft ~steps") == ids(plain)


def test_a_file_keeps_its_folder_through_edits_and_shares_it_with_no_other():
    for name in ("a/paper.yaml", "b/paper.yaml"):
        write(name, "agent: kalman")
    before = request("a/paper.yaml").out
    write("a/paper.yaml", "hydra: {sweeper: {params: {agent: 'ucb,kalman'}}}\nreport: {width: 1}")
    asked = request(f"{Path('a/paper.yaml').absolute()} workers=1", may_sweep=False)
    assert asked.out == before != request("b/paper.yaml").out
    assert (asked.command, asked.report) == ("tftrun a/paper.yaml", {"width": 1})


def test_a_study_file_is_a_study_even_with_a_built_in_ones_name():
    keys = "stages: {only: {common: 'agent.alpha=${eval:1/steps}'}}\nreport: {title: '${a}'}"
    write("léague.yaml", f"{keys}\nout: here\nworkers: 1\nhydra: {{job: {{chdir: false}}}}")
    asked = request("léague.yaml")
    assert (asked.studies, asked.out) == (["league"], Path("here"))
    assert asked.composer.catalog.groups["study"]["league"] == Path("léague.yaml")
    study = asked.composer.compose({"study": "league"})["study"]
    assert study == OmegaConf.to_container(OmegaConf.create(keys)) | {"name": "league"}


def test_a_file_may_choose_a_study():
    write("a.yaml", "study: tracking\nruns: 3")
    asked = request("a.yaml")
    assert (asked.studies, asked.settings["runs"].values) == (["tracking"], [3])
    assert "study" not in asked.composer.compose({})


BROKEN = {
    "runs: [1\nsteps: 2": "a.yaml, line 2",
    "runs: 1\nruns: 2": "a.yaml, line 2: found duplicate key runs",
    "": "a.yaml is empty",
    "- runs": "a.yaml must hold keys and values",
    "a: &a [*a]": "a.yaml",
    "stpes: 5": "a.yaml: unknown key 'stpes'; did you mean 'steps'?",
    "agent: kalmann": "a.yaml: agent has no option 'kalmann'; did you mean 'kalman'?",
    "agent:": "a.yaml: agent has no option",
    "agent: {alhpa: 1}": "a.yaml: unknown key 'agent.alhpa'; did you mean 'alpha'?",
    "agent: {alpha: 7}": "a.yaml: agent.alpha=7",
    "agent: {explore: 7}": "a.yaml: agent/explore has no option '7'",
    "agent: {_target_: 7}": "a.yaml: cannot import 7",
    "workers: 0": "a.yaml: workers=0",
    "defaults: [a]": "a.yaml: defaults: there is no a.yaml",
    "defaults: [agnet: kalman]": "a.yaml: defaults: unknown group 'agnet'; did you mean 'agent'?",
    "defaults: [override hydra/sweeper: optuna]": "a.yaml: hydra/sweeper is not supported",
    "hydra: {sweeper: {params: {agent.alpha: '1,7'}}}": "a.yaml: agent.alpha=7",
    "hydra: {launcher: {partition: a}}": "a.yaml: cannot compose hydra.launcher.partition=a",
    "study: {a: 1}": "a.yaml: study has keys, and no study is chosen",
    "env: {arms: ${steps}}": "a.yaml, line 1: expected ',' or '}', but got '{'; put ${...} in",
    "report: 3": "a.yaml: report must hold keys",
    "steps: ${eval:'1/0'}": "a.yaml: steps=${eval:'1/0'}: division by zero",
    "steps: ${eval:'5/2'}": "a.yaml: steps=2.5: should be a valid integer; it comes from ${eval:",
    "steps: ${eval:'5": "a.yaml: steps: ",
}


@pytest.mark.parametrize(("text", "cause"), BROKEN.items())
def test_a_broken_file_is_named_with_its_key(text, cause, capsys):
    write("a.yaml", text)
    assert cause in refusal("a.yaml", capsys)


def test_the_file_is_not_blamed_for_what_was_typed(capsys):
    write("a.yaml", "agent: {alpha: 0.5}")
    assert refusal("a.yaml agent.alpha=7", capsys).startswith("tftrun: agent.alpha=7")


def test_an_option_beside_the_file_collides_only_if_it_is_used(capsys):
    write("a.yaml", "runs: 2")
    write("agent/kalman.yaml", "q: 1")
    assert one("a.yaml").runs == 2
    assert "agent/kalman.yaml has the name of" in refusal("a.yaml agent=kalman", capsys)


@pytest.mark.parametrize(
    "written",
    [
        "agent.window=${eval:'max(1, round(2 * sqrt(steps)))'}",
        "\"agent.window=\\${eval:'max(1, round(2 * sqrt(steps)))'}\"",
        "agent.window=\\${eval:\\'max(1,\\ round(2*sqrt(steps)))\\'}",
        shlex.quote("agent.window=${eval:'max(1, round(2 * sqrt(steps)))'}"),
        shlex.quote(r"agent.window='${eval:\'max(1, round(2 * sqrt(steps)))\'}'"),
        "agent.window=${eval:'2 * ${steps} ** 0.5'}",
    ],
)
def test_a_formula_may_be_quoted_in_any_way(written):
    assert one(f"agent=sw_ucb {written} steps=1e8").agent["window"] == 20_000


def test_formulas_in_a_config_folders_files(capsys):
    line = r"agent=third agent.sigma=${eval:\'max(1, 2)\'}"
    write("own/study/s.yaml", f"stages:\n  only:\n    common: {line}")
    write("own/agent/third.yaml", "defaults: [kalman, _self_]\nq: ${eval:round(steps/3)}")
    study = request("", config_dirs=["own"]).composer.compose({"study": "s"})["study"]
    agent = one(study["stages"]["only"]["common"], config_dirs=["own"]).agent
    assert (agent["q"], agent["sigma"]) == (333, 2)
    for text in ("${eval:'1/0'}", "${steps"):
        write("own/agent/third.yaml", f"defaults: [kalman, _self_]\nq: {text}")
        assert re.search("own/agent/third.yaml: (agent.)?q", refusal("-cd own agent=third", capsys))


def test_formulas_are_swept_tagged_and_read_each_other():
    windows = ["${eval:'len(drift.at) + 1'}", "${eval:'min(drift.at[0], 99)'}"]
    at = "${eval:'[steps * i // 3 for i in range(1, 3)]'}"
    world = f"steps=30 drift=piecewise drift.means=[[0],[1],[0]] drift.at={at}"
    found = cells(f"{world} agent=sw_ucb agent.window={','.join(windows)}")
    assert [cell.config.agent["window"] for cell in found] == [3, 10]
    assert [cell.axes for cell in found] == [{"agent.window": each} for each in windows]
    assert found[0].formulas == {"drift.at": at, "agent.window": windows[0]}
    assert cells("env=trap agent=infrabayes")[0].formulas == {}


def test_a_formula_sees_what_is_played():
    window = "agent=sw_ucb agent.window=${eval:'env.arms + steps'}"
    assert one(f"{window} steps=10 env.means=[0,1]").agent["window"] == 12
    assert one(f"{window} steps=600 drift=piecewise").agent["window"] == 602
    assert one("env.means=[0,1] steps=${eval:'50*env.arms'}").steps == 100
    write("t.csv", "a,b,c\n" + "500,520,480\n530,490,510\n" * 20)
    assert one(f"{window} env=replay env.path=t.csv").agent["window"] == 43
    agent = one("env=replay env.path=t.csv agent=kalman agent.q=${eval:'agent.sigma/2'}").agent
    assert agent["q"] == agent["sigma"] / 2 > 5
    alone = tftrun.build_agent("agent.alpha=${eval:'1/(env.arms+steps)'}", tftrun.Task(3, steps=7))
    assert alone.alpha == 0.1


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("stpes", "unknown key 'stpes'; did you mean 'steps'?"),
        ("arms", "did you mean 'env.arms'?"),
        ("sqr(2)", "did you mean 'sqrt'?"),
        ("env.steps", "write steps"),
        ("len(env.means)", "env.means is null"),
        ("agent.initial", "agent.alpha → agent.initial → agent.alpha"),
        ("2^3", "write ** for a power"),
        ("1 +", "not a formula"),
        ("1; 2", "not a formula"),
        ("sqrt(-1)", "domain"),
        ("[1]", "should be a valid number; it comes from"),
        ("1j", "which no key takes"),
        ("1e308*10", "too large"),
        ("9**9**9", "too large"),
        ("round(5, -10**9)", "too large"),
        ("[[0]*9999]*9999", "values"),
        ("sum(range(10**9))", "at most 10,000"),
        ("steps.__class__", "steps.__class__"),
        ("(1).real", "not a config key"),
        ("open(1)", "unknown function 'open'"),
    ],
)
def test_a_bad_formula_is_refused(formula, cause):
    with pytest.raises(tftrun.InputError, match=rf"^agent\.\w+.*{re.escape(cause)}"):
        one(f"agent.initial=${{eval:'agent.alpha'}} agent.alpha=${{eval:'{formula}'}}")


def test_a_users_own_eval_resolver_is_neither_used_nor_replaced():
    OmegaConf.register_new_resolver("eval", lambda text: "theirs")
    try:
        assert one("steps=${eval:'2+3'}").steps == 5
        assert OmegaConf.create({"a": "${eval:1}"}).a == "theirs"
    finally:
        OmegaConf.clear_resolver("eval")


def test_hydras_folders_and_one_time_for_the_command():
    write("a.yaml", "hydra: {run: {dir: 'r/${agent.name}'}, sweep: {dir: s}}")
    assert request("a.yaml").out == Path("r/q_learning")
    assert request("a.yaml seed=1,2").out == request("a.yaml hydra.mode=MULTIRUN").out == Path("s")
    assert request("a.yaml 'hydra.run.dir=é b'").out == Path("é b")
    assert request("a.yaml hydra.run.dir=b out=c").out == Path("c")
    first, second = request("out=${now:%Y-%H:%M:%S.%f}/${now:%Y-%H:%M:%S.%f}").out.parts
    assert first == second
    assert first[:4].isdigit()
    assert request("hydra.mode=MULTIRUN seed=1,2", may_sweep=False).settings["seed"].swept


def test_a_files_launcher_gives_way_to_the_commands():
    launcher = "{partition: a b, additional_parameters: {mail-type: END}}"
    write("a.yaml", f"defaults: [hydra/launcher: submitit_slurm]\nhydra: {{launcher: {launcher}}}")
    parameters = request("a.yaml hydra.launcher.mem_gb=3").runner.launcher.parameters
    assert (parameters["slurm_partition"], parameters["mem_gb"]) == ("a b", 3)
    assert parameters["slurm_additional_parameters"] == {"mail-type": "END"}
    assert not hasattr(request("a.yaml hydra/launcher=basic").runner, "launcher")


def test_a_tilde_removes_a_part():
    line = "env=bernoulli agent=m_ucb"
    assert "detector" in one(line).agent
    assert one(f"{line} ~agent/detector") == one(f"{line} ~agent.detector")
    assert "detector" not in one(f"{line} ~agent/detector").agent


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("a.csv,é b.csv", ["a.csv", "é b.csv"]),
        ("a.csv,absent.csv", ["a.csv", "absent.csv"]),
        ("a.csv,2.csv", ["a.csv,2.csv"]),
        ("'a.csv,2.csv',a.csv", ["a.csv,2.csv", "a.csv"]),
        ("'a.csv,é b.csv'", ["a.csv,é b.csv"]),
    ],
)
def test_a_sweep_over_files(text, paths):
    for name in ("a.csv", "é b.csv", "a.csv,2.csv"):
        write(name, "")
    asked = Request(["env=replay", f"env.path={text}"])
    assert asked.settings["env.path"].values == paths
    again = [word for word in asked.words[1:] if word != "-m"]
    assert Request(again).settings == asked.settings


TABLE = "a,b,c\n" + "500,520,480\n530,490,510\n" * 20
PRINTED = [
    "agent=kalman env.means=[0,1] drift=periodic metrics=spectral",
    "env=newcomb agent=infrabayes",
    "env=bernoulli agent=m_ucb ~agent/detector agent.explore.c=${eval:'1/env.arms'}",
    "env=replay env.path=1e3.csv agent=ucb",
    """-m env=replay "env.path=1e3.csv,'é,b.csv'" agent=kalman""",
    "-m agent=kalman,ucb env=bandit,bernoulli +metrics=spectral",
    "-m agent=sw_ucb steps=10,20 agent.window=3,${eval:'max(2, steps//2)'}",
    "-m --config-dir own/conf agent=eager,ucb drift=mine.Flat",
    "-m own/a.yaml drift=none,mine.Flat T=8,9",
    "-m own/a.yaml +experiment=wide agent=kalman,ucb seed=7",
    "own/a.yaml +experiment=wide",
    "env=trap agent=ucb metrics=ciy",
]


@pytest.mark.parametrize("line", PRINTED)
def test_the_printed_config_gives_the_same_cells(line, capsys):
    write("1e3.csv", TABLE)
    write("é,b.csv", TABLE.replace("5", "9"))
    write("own/mine.py", PARTS)
    write("own/conf/agent/eager.yaml", "defaults: [q_learning, _self_]\nalpha: 0.5")
    write("own/a.yaml", "T: 9\nsteps: ${T}\nagent: kalman\nenv: {arms: 3, sigma: 2}")
    write("own/experiment/wide.yaml", WIDE)
    words = split(line)
    folders = [words.pop(2)] if "--config-dir" in words else []
    overrides = shlex.join(word for word in words if not word.startswith("-"))
    expected = sorted(ids(overrides, config_dirs=folders))
    resolves = ["--resolve"] if "eval" in line or "T=" in line else []
    assert main(["-c", "job", *resolves, *split(line)]) == 0
    write("elsewhere/printed.yaml", capsys.readouterr().out)
    assert sorted(ids("elsewhere/printed.yaml")) == expected


def test_resolve_prints_a_formulas_value_and_a_study_prints_as_a_study(capsys):
    def printed(line):
        assert main(["-c", "job", *split(line)]) == 0
        write("printed.yaml", capsys.readouterr().out)
        return OmegaConf.to_container(OmegaConf.load("printed.yaml"))

    formula = "${eval:'1/steps'}"
    assert printed(f"agent.alpha={formula}")["agent"]["alpha"] == formula
    assert printed(f"agent.alpha={formula} --resolve")["agent"]["alpha"] == 0.001
    printed("study=sde runs=3 hydra/launcher=submitit_slurm hydra.launcher.mem_gb=3")
    again = request("printed.yaml")
    study = again.composer.compose({"study": "printed"})["study"]
    assert study | {"name": "sde"} == again.composer.compose({"study": "sde"})["study"]
    assert (again.settings["runs"].values, again.runner.launcher.memory_gb) == ([3], 3)


def test_a_stored_cell_plays_again_from_its_own_file():
    write("own/mine.py", PARTS)
    write("${t}.csv", TABLE)
    write(
        "own/paper.yaml",
        r"""
        stages:
          table:
            common: env=replay 'env.path=\${t}.csv' agent=ucb
          tuned:
            common: agent=mine.Fixé agent.arm=0,1
            tune: {runs: 2}
        """,
    )
    tftrun.run(f"own/paper.yaml {SMALL} out=first")
    files = sorted(Path("first").glob("cells/*/config.yaml"))
    assert len(files) == 4
    for file in files:
        assert str(Path.cwd()) not in file.read_text()
        tftrun.run([str(file), "workers=1", "out=second"])
        again = Path("second/cells", file.parent.name)
        assert (again / "runs.parquet").read_bytes() == (file.parent / "runs.parquet").read_bytes()


@pytest.mark.parametrize(
    "line",
    ["-cn a -cp own", "--config-name=a.yaml --config-dir own", "-cp conf", "-m own/a.yaml"],
)
def test_hydras_flags_name_a_file(line, capsys):
    for name in ("own/a.yaml", "conf/config.yaml"):
        write(name, "defaults: [agent: kalman, _self_]\nseed: 77")
    assert main([*split(line), "-c", "job"]) == 0
    assert "\nseed: 77\n" in capsys.readouterr().out
