import json
import re
from pathlib import Path

import pytest
from support import CATALOG, ROOT

import tftrun
from tftrun.cli.main import main

FIELDS = {"id", "claim", "stated", "measured", "interval", "rule", "verdict"}
PERIODS = ",".join(f"Period {n}:'drift=periodic drift.period={n}'" for n in (50, 500))
FEWER_WORLDS = {"league": [f"study.stages.gaussian.worlds={{{PERIODS}}}"]}


@pytest.mark.parametrize("study", CATALOG.options("study"))
def test_a_study_that_is_far_too_short_reports_and_decides_nothing(study):
    line = f"study={study} runs=2 steps=24 compile=false workers=1 out=o"
    assert main(line.split() + FEWER_WORLDS.get(study, [])) == 0
    assert main(["report", "o"]) == 0
    claims = json.loads(Path("o/claims.json").read_text())
    assert all(set(claim) == FIELDS for claim in claims)
    assert len({claim["id"] for claim in claims}) == len(claims)
    assert {claim["verdict"] for claim in claims} == {"inconclusive"}
    page = Path("o/report.html").read_text()
    order = ["decide nothing", "<figure", "<nav", ">Claims</h2>", ">To reproduce</h2>"]
    assert sorted(order, key=page.index) == order


def verdicts(overrides):
    claims = tftrun.run(f"{overrides} workers=1").claims
    return dict(zip(claims.id.str.partition(".")[2], claims.verdict, strict=True))


def test_tracking_verdicts_follow_the_closed_forms():
    found = verdicts("study=tracking runs=60")
    assert found["mismatch_split"] == found["best_gain_one_arm"] == found["kalman_gain"] == "holds"
    assert found["cannot_keep_up"] == found["best_gain_four_arms"] == "fails"
    assert found["linear_rule"] == "depends"
    claims_page = (ROOT / "docs/families/claims.md").read_text(encoding="utf-8")
    page = claims_page.partition("## exploration")[0]
    assert dict(re.findall(r"`(\w+)` \|.*\| (\w+) \|", page)).keys() == found.keys()
