import os
import shutil
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Compile into a cache that starts empty, and that all of xdist's workers share."""
    if "TFTRUN_CACHE" not in os.environ:
        folder = os.environ["TFTRUN_CACHE"] = tempfile.mkdtemp(prefix="tftrun-kernels-")
        config.add_cleanup(lambda: shutil.rmtree(folder))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
