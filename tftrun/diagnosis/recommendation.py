"""Puts what the tables show into a few sentences: which arm to play, and which learner to run."""

import math
from typing import NamedTuple

from tftrun.diagnosis.arms import LEAST_EVENTS
from tftrun.diagnosis.contest import Learner
from tftrun.diagnosis.estimates import rows_that_count
from tftrun.diagnosis.evidence import Evidence, current_arms, has_too_few_events
from tftrun.diagnosis.reading import Reading
from tftrun.diagnosis.standings import Standings, contenders
from tftrun.diagnosis.trials import Trials
from tftrun.diagnosis.wording import first_few


class Recommendation(NamedTuple):
    arm: str | None
    """The arm that is clearly best now."""
    learner: Learner | None
    """The best of those that clearly beat a fixed arm."""
    reason: str


def recommend(
    reading: Reading, evidence: Evidence, standings: Standings | None, trials: Trials
) -> Recommendation:
    learner = next((each for each in trials.learners if each.arms_beaten), None)
    if standings:
        arm = None if standings.rivals else evidence.arms[standings.leader]
        sentences = _on_the_leader(evidence, standings, has_learner=learner is not None)
        if cost := reading.likely_cost:
            sentences.append(
                f"That takes higher as better, but {cost} sounds like a cost. If it is one, all "
                "this is upside down: add env.lower_is_better=true."
            )
    else:
        arm, sentence = _without_a_comparison(evidence)
        sentences = [sentence]
    sentences += _on_arms_left_out(evidence)
    if learner:
        sentences += _on_the_learner(learner, arm)
    elif trials.learners:
        fixed = " or with ".join(map(_named, trials.learners[0].gains))
        sentences.append(f"No learner clearly beats staying with {fixed}.")
    return Recommendation(arm, learner, " ".join(sentences))


def _without_a_comparison(evidence: Evidence) -> tuple[str | None, str]:
    if len(evidence.arms) == 1:
        return None, "There is one series, and so nothing to choose between."
    if evidence.obstacle:
        few = (
            " It also has too few events to tell them apart."
            if has_too_few_events(evidence)
            else ""
        )
        return None, f"No arm is recommended. {evidence.obstacle}{few}"
    left = [evidence.arms[arm] for arm in current_arms(evidence)]
    if len(left) == 1:
        return left[0], f"Only {_named(left[0])} is still on offer, so there is no choice to make."
    return None, "No arm is recommended, since no two of those on offer can be compared."


def _on_the_leader(evidence: Evidence, standings: Standings, has_learner: bool) -> list[str]:
    leader = _named(evidence.arms[standings.leader])
    if standings.rivals and has_too_few_events(evidence):
        return [
            f"There are too few events to say which arm is best: {evidence.events} in all, where "
            f"it takes at least {LEAST_EVENTS}. Collect more."
        ]

    closest = min(standings.rivals or standings.leads, key=lambda arm: _size(standings, arm))
    other = _named(evidence.arms[closest])
    lead = standings.leads[closest]
    when = rows_that_count(evidence, standings)
    if not math.isfinite(lead.low):
        lack = f"{when}, there is too little to compare {other} with {leader}"
        sentences = [f"No arm is clearly best: {lack}."]
    elif standings.rivals:
        sentences = [
            "No arm is clearly best.",
            f"{_capitalised(when)}, {leader} is ahead of {other} by {lead}, which may be chance.",
        ]
    else:
        next_best = ", the next best," if len(standings.leads) > 1 else ""
        sentences = [
            f"For now, {leader} is best." if has_learner else f"Play {leader}.",
            f"{_capitalised(when)}, it is ahead of {other}{next_best} by {lead}.",
        ]
    if standings.have_gaps_moved:
        sentences.append("Earlier rows are left out, because the gaps between the arms have moved.")
    return sentences


def _size(standings: Standings, arm: int) -> float:
    lead = standings.leads[arm].mean
    return math.inf if math.isnan(lead) else lead


def _on_arms_left_out(evidence: Evidence) -> list[str]:
    current = current_arms(evidence)
    judged = contenders(evidence)
    retired = [name for arm, name in enumerate(evidence.arms) if arm not in current]
    rare = [evidence.arms[arm] for arm in current if arm not in judged]
    sentences = []
    if retired and len(current) > 1:
        sentences.append(f"No longer on offer: {first_few(retired)}.")
    if rare:
        sentences.append(f"Too few rewards to judge: {first_few(rare)}.")
    return sentences


def _on_the_learner(learner: Learner, best_now: str | None) -> list[str]:
    beaten = learner.arms_beaten
    gains = [f"{learner.gains[arm]} a step over always playing {_named(arm)}" for arm in beaten]
    is_insurance = best_now in learner.gains and best_now not in beaten
    why = "In case the lead changes hands again," if is_insurance else "The lead changes hands, so"
    sentences = [
        f"{why} deploy the learner {learner.name}.",
        f"On the later half it gains {', and '.join(gains)}.",
    ]
    for arm in learner.gains.keys() - beaten:
        sentences.append(f"It does not clearly beat always playing {_named(arm)}.")
    return sentences


def _named(arm: str) -> str:
    """An arm whose name is a number would be lost among the sentence's other numbers."""
    return f"arm {arm}" if arm[:1].isdigit() else arm


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
