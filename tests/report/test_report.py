import re
from pathlib import Path

import pytest
from matplotlib.colors import rgb_to_hsv, to_rgb
from support import overview, write

import tftrun
from tftrun.cli.main import main
from tftrun.report.palette import assign_styles

SMALL = "runs=20 steps=40 compile=false workers=1"


def test_the_page_stands_alone_and_leads_with_the_finding():
    sweep = "env.means=[0,1] agent=constant agent.policy=[1,0],[0,1]"
    tftrun.run(f"{SMALL} out=older")
    (out,) = tftrun.run(f"{SMALL} {sweep}").folders
    assert main(["report"]) == 0
    page = (out / "report.html").read_text()
    assert "constant, policy = [0,1] has the lowest regret, 0, and leads" in page
    order = ["lowest regret", "figure-regret", "table-comparison", "<nav", "tftrun -m runs=20"]
    assert sorted(order, key=page.index) == order
    assert all(source == "data:" for source in re.findall(r'src="(.{5})', page))
    targets = re.findall(r'href="(.*?)"', page)
    assert "#table-ranking" in targets
    assert all(f'id="{target.removeprefix("#")}"' in page for target in targets)
    assert (out / "figures/regret.pdf").read_bytes().startswith(b"%PDF")
    assert (out / "figures/regret.png").read_bytes().startswith(b"\x89PNG")


def test_cells_that_differ_are_never_pooled():
    tftrun.run(f"{SMALL} seed=0,1 out=a")
    tftrun.run(f"{SMALL} runs=30 out=b")
    tftrun.run(f"{SMALL} seed=1 out=c")
    ranking = overview(tftrun.load("a", "b", "c")).tables["ranking"]
    assert ranking.world.str[-6:].tolist() == ["seed=0", "seed=1"]
    assert ranking.regret[:1].tolist() == tftrun.load("b").cells.regret.tolist()


def test_a_report_removes_its_own_stale_figures_and_no_others():
    tftrun.run(f"{SMALL} metrics=tft out=a")
    tftrun.run(f"{SMALL} out=b")
    write("page/figures/mine.png", "")
    assert main(["report", "a", "--out", "page"]) == 0
    assert Path("page/figures/gain.png").exists()
    assert main(["report", "b", "--out", "page"]) == 0
    assert not Path("page/figures/gain.png").exists()
    assert Path("page/figures/mine.png").exists()


def test_a_users_names_stay_text():
    write(
        "own/study/mine.yaml",
        r"""
        stages:
          only:
            agents: {"<script>x</script>": agent=kalman, '$\frac{$': agent=bayesian, _a: ""}
        """,
    )
    tftrun.run(f"study=mine {SMALL} runs=1 out=o", config_dir="own")
    assert main(["report", "o"]) == 0
    page = Path("o/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;x" in page


def test_a_series_keeps_its_colour_and_differs_from_its_neighbours():
    figures = [["a", "b"], ["c", "d"], ["b", "d"], [str(n) for n in range(20)]]
    chosen = assign_styles(figures, agents=[], colours={})
    assert chosen["a"].colour != chosen["b"].colour != chosen["d"].colour != chosen["c"].colour
    assert len({chosen[str(n)] for n in range(20)}) == 20


def test_no_other_series_looks_like_an_agent_or_like_a_users_colour():
    figures = [["a", "b"], ["a, c = 1", "a, c = 2"]]
    chosen = assign_styles(figures, agents=["a", "b"], colours={"b": "#0070B0"})
    assert chosen["b"].colour == "#0070B0"
    colours = {style.colour for style in chosen.values()}
    assert len(colours) == 4
    assert "#0072B2" not in colours  # the palette's own blue


def test_beside_a_rival_an_agents_settings_are_shades_of_its_colour():
    chosen = assign_styles([["a, c = 1", "a, c = 2", "b"]], ["a", "b"], {"a": "red"})
    assert chosen["a, c = 1"].colour != chosen["a, c = 2"].colour
    hues = [rgb_to_hsv(to_rgb(chosen[name].colour))[0] for name in ("a, c = 1", "a, c = 2", "b")]
    assert hues[:2] == [0, 0]
    assert hues[2] == pytest.approx(0.56, abs=0.01)
