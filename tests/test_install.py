"""The installed package, away from the checkout. It borrows this environment's libraries."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation"]


def run(*words, **options):
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_runs_and_reports_from_any_folder(route):
    for name in ("tftrun", "conf"):
        shutil.copytree(ROOT / name, f"source/{name}")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, "source")
    if route == "wheel":
        run(*PIP, "wheel", *OFFLINE, "./source")
        package = str(next(Path().glob("*.whl")))
    else:
        git = ["git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
            run(*git, *step)
        package = f"git+{Path('source').resolve().as_uri()}"
    run(*PIP, "install", *OFFLINE, "--target", "site", package)
    shutil.rmtree("source")

    site = Path("site").resolve()
    Path("elsewhere").mkdir()
    away = {"cwd": "elsewhere", "env": os.environ | {"PYTHONPATH": str(site)}}
    where = "from tftrun.config.built_in import BUILT_IN; print(BUILT_IN)"
    assert run(sys.executable, "-c", where, **away).strip() == str(site / "tftrun/conf")
    run(site / "bin/tftrun", "runs=3", "steps=20", **away)
    assert Path("elsewhere", run(site / "bin/tftrun", "report", **away).strip()).is_file()
