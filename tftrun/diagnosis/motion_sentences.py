"""Says in words how the arms move."""

from collections.abc import Iterator

from tftrun.data.records import Log, Table
from tftrun.data.timeline import Timeline
from tftrun.diagnosis.profile import ArmProfile, Change, Period, compared_rows
from tftrun.diagnosis.wording import first_few, from_to
from tftrun.stats.shared_shift import shared_shift

_MOST_NAMED = 3
"""The changes or trends that a sentence spells out."""
_SAME_PERIOD = 0.02
"""Two periods count as one if they differ by less than this share."""


def sentences(
    arms: list[ArmProfile],
    changes: list[Change],
    periods: list[Period],
    gap: float | None,
    data: Table | Log,
) -> Iterator[str]:
    for lack in ("too few events", "too few times"):
        if names := [arm.name for arm in arms if arm.lack == lack]:
            yield f"There are {lack} to say how {_do(names, 'move')}."
    described = [arm for arm in arms if not arm.lack]
    if changes:
        yield _changes_sentence(described, changes, data.timeline)
    yield from _drift_sentences(described, data.timeline)
    if periods:
        main = periods[0]
        sharing = [each.arm for each in periods if abs(each.steps / main.steps - 1) < _SAME_PERIOD]
        yield f"The main period is {main.duration}, in {_listed(sharing, 'and')}."

    drifts = any(arm.drifts for arm in described)
    kinds = {"abrupt change": changes, "gradual drift": drifts, "period": periods}
    absent = [kind for kind, found in kinds.items() if not found]
    if not changes and not drifts and (together := _together_sentence(described, data)):
        yield together
    elif described and absent:
        others = " in the others" if len(described) < len(arms) else ""
        yield f"No {_listed(absent, 'or')} was found{others}."
    errors = {arm.name: arm.tracker.error for arm in arms if arm.tracker}
    if errors and gap is not None:
        yield _keeping_up_sentence(errors, gap, data)


def _do(names: list[str], verb: str) -> str:
    """Such as "a moves" and "a and b move"."""
    return f"{first_few(names)} {verb}s" if len(names) == 1 else f"{_listed(names, 'and')} {verb}"


def _listed(names: list[str], conjunction: str) -> str:
    if not 1 < len(names) <= 5:
        return first_few(names)
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"


def _changes_sentence(arms: list[ArmProfile], changes: list[Change], timeline: Timeline) -> str:
    clauses = []
    for change in changes[-_MOST_NAMED:]:
        verb = "jumps" if change.after > change.before else "drops"
        when = f"{'on' if timeline.is_dated else 'at'} {change.time}"
        clauses.append(f"{change.arm} {verb} {from_to(change.before, change.after)} {when}")
    text = "; ".join(clauses) + "."
    if len(changes) > _MOST_NAMED:
        text = f"There are {len(changes):,} abrupt changes. The latest: {text}"
    doubted = [arm.name for arm in arms if any(step.is_doubtful for step in arm.movement.steps)]
    if doubted:
        text += f" In {_listed(doubted, 'and')}, a step cannot be told apart from a gradual drift."
    return text


def _together_sentence(arms: list[ArmProfile], data: Table | Log) -> str | None:
    """A log's arms share its rows, so each alone may be too thin to show what all of them do."""
    scores = [arm.shift_scores for arm in arms if arm.shift_scores and not arm.cycles]
    shift = shared_shift(scores) if len(scores) > 1 else None
    if shift is None:
        return None
    index, size = shift
    return (
        f"No arm alone shows a change, but together they are {abs(size):.2g} "
        f"{'higher' if size > 0 else 'lower'} from about "
        f"{data.timeline.label(compared_rows(data)[index])} on."
    )


def _drift_sentences(arms: list[ArmProfile], timeline: Timeline) -> Iterator[str]:
    trending = [arm for arm in arms if arm.movement.slope]
    trending.sort(key=lambda arm: -abs(arm.movement.slope))
    clauses = []
    for arm in trending[:_MOST_NAMED]:
        rise = arm.movement.slope * arm.span
        verb = "rises" if rise > 0 else "falls"
        amount = f"{abs(rise):,.0f}" if abs(rise) >= 100 else f"{abs(rise):.3g}"
        clauses.append(f"{arm.name} {verb} gradually, by {amount} in {timeline.duration(arm.span)}")
    if others := [arm.name for arm in trending[_MOST_NAMED:]]:
        clauses.append(f"{_do(others, 'trend')} too")
    if walking := [arm.name for arm in arms if arm.movement.q and not arm.movement.slope]:
        clauses.append(f"{_do(walking, 'wander')} like a random walk")
    if not clauses:
        return
    text = "; ".join(clauses) + "."
    if stepping := [arm.name for arm in arms if arm.drifts and arm.movement.may_be_steps]:
        text += f" In {_listed(stepping, 'and')}, that cannot be told apart from a few steps."
    yield text


def how_pulled(data: Table | Log) -> str:
    if isinstance(data, Log):
        return "at the logged pull rates"
    if data.trials is not None:
        return "with a row's trials as one pull"
    return "pulling all arms in turn" if len(data.arms) > 1 else "seeing every row"


def _keeping_up_sentence(errors: dict[str, float], gap: float, data: Table | Log) -> str:
    """Tracking keeps up with an arm if its error is under the gap that it has to resolve."""
    behind = [arm for arm, error in errors.items() if error > gap]
    verdict = f"cannot keep up with {_listed(behind, 'or')}" if behind else "can keep up"
    return (
        f"Tracking {verdict}: {how_pulled(data)}, its error is up to {max(errors.values()):.3g}, "
        f"and the two best arms are typically {gap:.3g} apart."
    )
