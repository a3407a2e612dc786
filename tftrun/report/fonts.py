"""Chooses the fonts of a report's figures, so that each character is drawn if any font has it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

from fontTools import subset  # type: ignore[import-untyped]
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font

_BUNDLED = {"sans-serif": "DejaVu Sans", "serif": "STIXGeneral", "monospace": "DejaVu Sans Mono"}
"""Matplotlib brings these, so they look alike everywhere. STIX matches Times."""
_TYPESETTING_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]


class Fonts(NamedTuple):
    families: list[str]
    """Each character is drawn in the first of these that has it."""
    problems: list[str]
    """Sentences for the user."""


def fonts_for(text: str, wanted: str) -> Fonts:
    family = _BUNDLED.get(wanted, wanted)
    problems = []
    if not _is_installed(family):
        problems.append(f"The font '{wanted}' is not installed, so the figures use sans-serif.")
        family = _BUNDLED["sans-serif"]

    families = [family]
    lacking = {character for character in text if character.isprintable()} - _characters(family)
    candidates = _fallbacks()
    while lacking and (candidate := next(candidates, None)):
        if supplied := lacking & _characters(candidate):
            families.append(candidate)
            lacking -= supplied
    if lacking:
        problems.append(
            f"No installed font has {' '.join(sorted(lacking))}, so the figures show boxes. "
            "Install one that does, such as a Noto font, and repeat the report."
        )
    return Fonts(families, problems)


def _is_installed(family: str) -> bool:
    if family not in fontManager.get_font_names():
        _find_new_fonts()
    return family in fontManager.get_font_names()


def _fallbacks() -> Iterator[str]:
    yield _BUNDLED["sans-serif"]
    _find_new_fonts()
    # Matplotlib's "Last Resort" has a box for every character, and its cm fonts are mislabelled.
    names = [name for name in fontManager.get_font_names() if not name.startswith(("Last", "cm"))]
    yield from sorted(names, key=lambda name: ("Sans" not in name, name))


@cache
def _find_new_fonts() -> None:
    """Matplotlib lists the system's fonts only once, when it is first used."""
    known = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError, NotImplementedError):  # as for a bitmap font
            fontManager.addfont(path)


def pdf_font_type(families: list[str]) -> int:
    """Type 42, since journals reject Type 3, unless a font has outlines that it cannot hold."""
    profiles = [_font(family).get_sfnt_table("maxp") for family in families]
    is_truetype = all(profile and profile["version"][0] == 1 for profile in profiles)
    return 42 if is_truetype else 3


@contextmanager
def embedding_only_glyphs() -> Iterator[None]:
    """Leave the tables for setting text out of a PDF's fonts, since its text is already set.

    Cutting those down takes a quarter of a figure's time, and Matplotlib has no option for it. So
    they join the tables that fontTools drops by default, if it still keeps such a list.
    """
    dropped = getattr(subset.Options, "_drop_tables_default", [])
    before = list(dropped)
    dropped += _TYPESETTING_TABLES
    try:
        yield
    finally:
        dropped[:] = before


def _characters(family: str) -> set[str]:
    return set(map(chr, _font(family).get_charmap()))


def _font(family: str) -> FT2Font:
    return font_manager.get_font(fontManager.findfont(FontProperties(family=[family])))
