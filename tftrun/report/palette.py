"""One colour-blind-safe style for each series, kept throughout a report."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from colorsys import hls_to_rgb, rgb_to_hls
from itertools import chain, count
from math import dist
from typing import NamedTuple

from matplotlib.colors import to_hex, to_rgb
from matplotlib.typing import LineStyleType

_OKABE_ITO = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_TOL = ("#332288", "#999933", "#882255", "#777777")
_COLOURS = _OKABE_ITO + _TOL
_MOST_SHADES = 6
_MARKERS = "osD^vPX*<>"
_DASHES: tuple[LineStyleType, ...] = ("-", (0, (6, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))


class SeriesStyle(NamedTuple):
    colour: str
    marker: str
    dashes: LineStyleType


def assign_styles(
    figures: Iterable[list[str]], agents: Sequence[str], colours: Mapping[str, str]
) -> dict[str, SeriesStyle]:
    """Given each figure's series, give each a style that none in a figure with it has.

    The agents choose first, and while the palette lasts no other series takes one of their styles.
    A series with one of the user's `colours` takes the place of the palette's that is most like it.
    """
    neighbours: dict[str, set[str]] = {}
    for series in figures:
        for name in series:
            neighbours.setdefault(name, set()).update(series)
    shaded = _settings_among_rivals(neighbours, agents)
    agent_of = {name: agent for agent, settings in shaded.items() for name in settings}

    merged: dict[str, set[str]] = defaultdict(set)  # in which an agent stands for its shades
    for name, others in neighbours.items():
        merged[agent_of.get(name, name)].update(agent_of.get(other, other) for other in others)
    styles = _distinct_styles(merged, agents, colours)
    for agent, settings in shaded.items():
        for place, name in enumerate(settings):
            styles[name] = _shade(styles[agent], place, len(settings))
    return styles


def _settings_among_rivals(
    neighbours: Mapping[str, set[str]], agents: Sequence[str]
) -> dict[str, list[str]]:
    """By agent, its series such as `Ours, c = 2`, if few, and some figure has them with a rival."""
    settings = defaultdict(list)
    for name in neighbours:
        owners = [agent for agent in agents if name.startswith(f"{agent}, ")]
        if owners and name not in agents:
            settings[max(owners, key=len)].append(name)
    return {
        agent: own
        for agent, own in settings.items()
        if len(own) <= _MOST_SHADES and any(neighbours[name] - {agent, *own} for name in own)
    }


def _distinct_styles(
    neighbours: Mapping[str, set[str]], agents: Sequence[str], colours: Mapping[str, str]
) -> dict[str, SeriesStyle]:
    coloured = [name for name in colours if name in neighbours]
    leading = [name for name in [*coloured, *agents] if name in neighbours]
    chosen: dict[str, int] = {}
    for name in dict.fromkeys([*leading, *neighbours]):
        taken = {chosen[other] for other in neighbours[name] if other in chosen}
        reserved = {chosen[other] for other in leading if other in chosen}
        unreserved = [index for index in range(len(_COLOURS)) if index not in taken | reserved]
        if name in colours:
            unreserved.sort(key=lambda index: dist(to_rgb(_COLOURS[index]), to_rgb(colours[name])))
        free = (index for index in chain(unreserved, count()) if index not in taken)
        chosen[name] = next(free)

    styles = {name: _style(index) for name, index in chosen.items()}
    return styles | {name: styles[name]._replace(colour=colours[name]) for name in coloured}


def _shade(style: SeriesStyle, place: int, places: int) -> SeriesStyle:
    """From dark to light, each with a marker of its own."""
    hue, _, saturation = rgb_to_hls(*to_rgb(style.colour))
    lightness = 0.22 + 0.5 * (place + 0.5) / places
    colour = to_hex(hls_to_rgb(hue, lightness, saturation))
    return style._replace(colour=colour, marker=_MARKERS[place])


def _style(index: int) -> SeriesStyle:
    """Each time that the colours run out, they come again with other markers and dashes."""
    repeat, colour = divmod(index, len(_COLOURS))
    return SeriesStyle(
        colour=_COLOURS[colour],
        marker=_MARKERS[(colour + repeat) % len(_MARKERS)],
        dashes=_DASHES[repeat % len(_DASHES)],
    )
