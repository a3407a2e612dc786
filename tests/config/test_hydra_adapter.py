"""The adapter calls Hydra's internals. It must give what Hydra's public `compose` gives."""

import shlex
from pathlib import Path

import hydra
import pytest
from omegaconf import OmegaConf
from support import CATALOG, COMPOSER, write

from tftrun.config.built_in import BUILT_IN
from tftrun.config.catalog import Catalog
from tftrun.config.compose import Composer
from tftrun.config.hydra_adapter import read_override
from tftrun.config.request import Request


def public_compose(overrides, folder=None, **options):
    if folder:
        overrides = [*overrides, f"hydra.searchpath=['file://{Path(folder).resolve()}']"]
    with hydra.initialize_config_dir(str(BUILT_IN), version_base="1.3"):
        return hydra.compose("config", overrides, **options)


def without_names(node):
    """We add the name of its option to each part."""
    if not isinstance(node, dict):
        return node
    is_part = "_target_" in node
    return {k: without_names(v) for k, v in node.items() if not (is_part and k == "name")}


def assert_same_config(line, folder=None, hydras_line=None):
    request = Request(shlex.split(line), config_dirs=[folder] if folder else [])
    values = {key: setting.values[0] for key, setting in request.settings.items()}
    ours = request.composer.compose(values, request.added)
    theirs = public_compose(shlex.split(hydras_line or line), folder)
    assert without_names(ours) == OmegaConf.to_container(theirs, resolve=True)


def test_every_built_in_option_merges_as_in_hydra():
    """Hydra is slow, so each call takes the next option of every group that has one left."""
    left = {group: sorted(options) for group, options in CATALOG.groups.items()}
    while any(left.values()):
        choices = [f"{group}={options.pop()}" for group, options in left.items() if options]
        in_defaults = COMPOSER.loader.merge([c for c in choices if "/" not in c]).options
        spelled = [c if c.partition("=")[0] in in_defaults else f"+{c}" for c in choices]
        theirs = OmegaConf.to_container(public_compose(spelled))
        assert COMPOSER.loader.merge(choices).tree == theirs, choices


@pytest.mark.parametrize(
    "line",
    [
        "",
        "agent=cusum_ucb agent/explore=softmax agent/detector=glr agent.explore.temperature=2",
        "agent=ucb +agent/detector=cusum",
        "metrics=[tft,spectral] metrics.persistence.critical=0.5",
        "steps=1e3 compile=false seed=3 env.means=[0,1.5] env.means.1=2 agent.explore.final=null",
        "drift=random_walk drift.q=0.5 agent=kalman 'agent.q=${drift.q}'",
        """env=mdp "+env.extra={a:[1,'b c']}" ++env.states=3 "env.feedback='7'" """,
    ],
)
def test_overrides_give_hydras_config(line):
    assert_same_config(line)


def test_a_group_is_appended_without_the_plus_that_hydra_asks_for():
    assert_same_config("agent=ucb agent/detector=glr", None, "agent=ucb +agent/detector=glr")


@pytest.fixture
def own_folder():
    write("own/agent/eager.yaml", "defaults: [q_learning, _self_]\nalpha: 0.5")
    write(
        "own/experiment/wide.yaml",
        """\
        # @package _global_
        defaults:
          - /tweak: noisy
          - override /drift: periodic
        env: {arms: 9}
        """,
    )
    write("own/tweak/noisy.yaml", "# @package env\nsigma: 4")
    return "own"


def test_a_users_folder_gives_hydras_config(own_folder):
    assert_same_config("agent=eager +experiment=wide env.arms=5", own_folder)


def test_the_options_are_those_that_hydra_records_and_the_users_keys_stand_apart(own_folder):
    choices = ["agent=eager", "+experiment=wide"]
    merged = Composer(Catalog([own_folder])).loader.merge(choices)
    recorded = public_compose(choices, own_folder, return_hydra_config=True).hydra.runtime.choices
    assert merged.options == {k: v for k, v in recorded.items() if not k.startswith("hydra/")}
    assert {path.stem: keys for path, keys in merged.users.items()} == {
        "eager": {"agent": {"alpha": 0.5}},
        "noisy": {"env": {"sigma": 4}},
        "wide": {"env": {"arms": 9}},
    }


def test_a_launchers_keys_are_hydras():
    overrides = ["hydra/launcher=submitit_slurm", "hydra.launcher.partition=long"]
    named = [*overrides, "hydra.sweep.dir=logs", "hydra.job.name=tftrun"]
    theirs = public_compose(named, return_hydra_config=True).hydra.launcher
    ours = COMPOSER.loader.launcher_keys(overrides, Path("logs"))
    assert ours == OmegaConf.to_container(theirs, resolve=True)


def test_a_sweep_holds_the_values_that_hydra_reads_one_at_a_time():
    texts = ["1e3", "'a, b'", "[1,'x']", "{k:'1'}", "null"]
    theirs = public_compose([f"+k{index}={text}" for index, text in enumerate(texts)])
    expected = [OmegaConf.to_container(theirs)[f"k{index}"] for index in range(len(texts))]
    assert read_override(f"+k={','.join(texts)}", CATALOG.options) == (expected, True, True)


def test_it_works_inside_a_users_own_hydra_application():
    write("theirs/app.yaml", "colour: blue")
    with hydra.initialize_config_dir(str(Path("theirs").resolve()), version_base="1.3"):
        assert Composer(CATALOG).compose({"agent": "kalman"})["agent"]["name"] == "kalman"
        assert hydra.compose("app") == {"colour": "blue"}
