import pytest
from support import CATALOG, COMPOSER

from tftrun.config.compose import Composer


@pytest.fixture(autouse=True)
def with_one_composer(monkeypatch):
    """Merging an option's files takes longer than all else here, so it is done once for each."""

    def composer(catalog):
        return COMPOSER if catalog.folders == CATALOG.folders else Composer(catalog)

    monkeypatch.setattr("tftrun.live.making.Composer", composer)
