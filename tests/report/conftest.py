import pytest


@pytest.fixture
def undrawn(monkeypatch):
    """Skips the rendering of figures, which is slow."""
    monkeypatch.setattr("tftrun.report.page.render", lambda *_: {"png": b""})
