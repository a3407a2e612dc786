import runpy

from support import ROOT


def test_the_options_page_is_current():
    generator = runpy.run_path(str(ROOT / "docs/options.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"]()
