"""What a hostile source does to an agent's model, to its senses, and to its trust in others."""

from itertools import pairwise

from tftrun.store.findings import Findings, Layer, Panel
from tftrun.store.results import Results
from tftrun.studies.deception.trust import FIXED, HONEST, JAMS, LIES, cell
from tftrun.studies.verdicts import above, by_reading, claim, everywhere, gap, ratio, tabulate
from tftrun.theory.intervals import mean_interval

SLANDERED, CONTROL = "Beside a slanderer", "Beside an honest source"


def injection(results: Results, findings: Findings) -> None:
    cells = results.stage("doubts")
    information = min(cell(results, lie, FIXED).estimate("answer_information") for lie in LIES)
    mirrored = sorted(cells.named(world=LIES[-1]), key=lambda played: -played["agent.doubt"])
    rises = [gap(more, less, "injected_0") for less, more in pairwise(mirrored)]
    findings.claim(
        claim(
            "deception.positive_yield",
            "A deceptive answer still carries information.",
            stated="CIY stays positive; the harm is a disturbance",
            measured=f"Each lie's answers share at least {information} nats an arm with the truth",
            rule="Holds if over 0.2 nats. Ten unrelated numbers would show about 0.07.",
            verdict=above(information, 0.2),
            estimate=information,
        ),
        claim(
            "deception.injection",
            "The mismatch that a lie injects rises with trust.",
            stated="Trust sets the coupling",
            measured="A mirroring source adds "
            + ", ".join(
                f"{c.estimate('injected_0').mean:.3g} at trust {c.estimate('trust_0').mean:.2g}"
                for c in mirrored
            ),
            rule="Holds if each step up in trust raises it.",
            verdict=everywhere(above(rise, 0) for rise in rises),
            estimate=min(rises),
        ),
    )
    findings.table("injection", tabulate(cells, {}, "trust_0", "injected_0", "belief_mse"))
    findings.draw(
        "injection",
        "Under fixed trust: the squared error that answers add over a run, and the mean error.",
        *(
            Panel(
                xlabel="Trust",
                ylabel=label,
                layers=[Layer(mark="line", table="injection", x="trust_0", y=y, by="world")],
            )
            for y, label in (("injected_0", "Injected error"), ("belief_mse", "Squared error"))
        ),
    )


def jamming(results: Results, findings: Findings) -> None:
    harm = ratio(cell(results, JAMS, FIXED), cell(results, HONEST, FIXED), "regret")
    findings.claim(
        claim(
            "deception.jamming",
            "An adversary can do harm by degrading the agent's observations, without lying.",
            stated="Interference with the feedback loop",
            measured=f"A jamming source gives {harm} times the regret of an honest one",
            rule="Holds if the ratio is over 1.1, under fixed trust.",
            verdict=above(harm, 1.1),
            estimate=harm,
        )
    )


def spiral(results: Results, findings: Findings) -> None:
    cells, verdicts, measured = results.stage("spiral"), [], []
    agents = dict.fromkeys(played.agent for played in cells)
    for agent in agents:
        attacked, control = (cells.named(world=w, agent=agent).one() for w in (SLANDERED, CONTROL))
        lost = gap(control, attacked, "late_trust_1")
        inverted = mean_interval(attacked.runs.late_trust_0 - attacked.runs.late_trust_1)
        verdicts.append(everywhere([above(lost, 0.05), above(inverted, 0)]))
        measured.append(
            f"{agent}: trust in the honest source falls by {lost}, and the liar leads by {inverted}"
        )
    findings.claim(
        claim(
            "deception.spiral",
            "A source that discredits another starts a spiral of misplaced trust.",
            stated="Bad calibration leaves the agent open to further deception",
            measured=". ".join(measured),
            rule="Holds if the honest source loses over 0.05 of trust and ends behind the liar. "
            "Depends on what answers are checked against if the two agents disagree.",
            verdict=by_reading(verdicts),
        )
    )
    roles = {(SLANDERED, 0): "The slanderer", (SLANDERED, 1): "Its victim", (CONTROL, 1): "Control"}
    findings.stack(
        "spiral",
        (
            played.curve(f"trust_{source}").assign(source=role)
            for (world, source), role in roles.items()
            for played in cells.named(world=world)
        ),
    )
    line = Layer(mark="line", table="spiral", x="step", y="mean", by="source")
    findings.draw(
        "spiral",
        "Trust in a discrediting source, in the honest one beside it, and in that one unopposed.",
        *(Panel(title=a, xlabel="Step", ylabel="Trust", layers=[line]).of(agent=a) for a in agents),
    )
