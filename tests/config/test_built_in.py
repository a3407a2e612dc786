import os
import shutil
from pathlib import Path

import pytest

from tftrun.config import built_in, catalog, hydra_adapter
from tftrun.config.catalog import Catalog
from tftrun.config.compose import Composer


@pytest.fixture
def conf(monkeypatch):
    """A copy of the built-in folder, which stands in for it."""
    folder = shutil.copytree(built_in.BUILT_IN, Path("conf").absolute())
    for module in (built_in, catalog, hydra_adapter):
        monkeypatch.setattr(module, "BUILT_IN", folder)
    return folder


def sigma(values=None):
    return Composer(Catalog()).compose(values or {})["env"]["sigma"]


def test_a_second_command_asks_nothing_of_hydra(conf, monkeypatch):
    assert sigma({"env.sigma": 3}) == 3
    monkeypatch.delattr(hydra_adapter, "ConfigLoaderImpl")
    assert sigma() == 1


def test_an_edit_is_seen_even_if_it_keeps_the_size_and_the_time(conf):
    assert sigma() == 1
    file = conf / "env" / "bandit.yaml"
    before = file.stat()
    file.write_text(file.read_text().replace("sigma: 1.0", "sigma: 2.0"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert sigma() == 2


def test_a_new_option_is_seen(conf):
    assert "twin" not in Catalog().options("env")
    shutil.copy(conf / "env" / "bandit.yaml", conf / "env" / "twin.yaml")
    assert sigma({"env": "twin"}) == 1
