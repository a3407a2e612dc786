"""Text for LaTeX, and report.tex: the paper's figures and tables, with their captions."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from pylatexenc.latexencode import UnicodeToLatexEncoder

from tftrun.store.declaration import ONE_COLUMN, TWO_COLUMNS

_ENCODER = UnicodeToLatexEncoder(unknown_char_warning=False)
_PREAMBLE = rf"""\documentclass[twocolumn]{{article}}
\usepackage{{graphicx}}
\usepackage[letterpaper,textwidth={TWO_COLUMNS}in,textheight=9in]{{geometry}}
\setlength{{\columnsep}}{{{TWO_COLUMNS - 2 * ONE_COLUMN:.1f}in}}
\newcommand{{\shrunk}}[1]{{\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{#1}}}}
\setlength{{\belowcaptionskip}}{{4pt}}
\setcounter{{dbltopnumber}}{{4}}
\renewcommand{{\dbltopfraction}}{{0.9}}
"""


def escaped(text: str) -> str:
    """The text on one line. Cyrillic stays as it is, like the other scripts that LaTeX's own fonts
    lack, for the font that the user's document chooses."""
    return "".join(map(_escaped_character, unicodedata.normalize("NFC", " ".join(text.split()))))


@cache
def _escaped_character(character: str) -> str:
    if unicodedata.name(character, "").startswith("CYRILLIC"):
        return character
    return _ENCODER.unicode_to_latex(character)


def figure_float(stem: str, caption: str, inches: float) -> str:
    body = rf"\shrunk{{\includegraphics{{figures/{stem}.pdf}}}}"
    environment = "figure*" if inches > ONE_COLUMN + 0.01 else "figure"
    return _float(environment, [body, _caption(caption, f"fig:{stem}")])


def table_float(stem: str, caption: str) -> str:
    body = rf"\small\shrunk{{\input{{tables/{stem}.tex}}}}"
    return _float("table*", [_caption(caption, f"tab:{stem}"), body])


def heading(title: str, sentences: Iterable[str]) -> str:
    return "\n\n".join([rf"\section*{{{escaped(title)}}}", *map(escaped, sentences)])


def foreign_letters(tex: str) -> str:
    """What `escaped` left as it was, and pdfLaTeX cannot set."""
    return "".join(sorted({character for character in tex if not character.isascii()}))


def document(blocks: Iterable[str], fallback_fonts: Sequence[str] = ()) -> str:
    """With `fallback_fonts` for its foreign letters, it is for LuaLaTeX."""
    fonts = r"\usepackage[T1]{fontenc}\usepackage{mathptmx}"
    if fallback_fonts:
        names = [re.sub(r"[^\w -]", "", font) for font in fallback_fonts]
        fallbacks = ", ".join(f'"{name}:mode=harf;"' for name in names)
        fonts = (
            "\\usepackage{fontspec} % compile with lualatex\n"
            rf'\directlua{{luaotfload.add_fallback("names", {{{fallbacks}}})}}' + "\n"
            r"\setmainfont{Latin Modern Roman}[RawFeature={fallback=names}]"
        )
    opening = f"{_PREAMBLE}{fonts}\n" + r"\begin{document}"
    return "\n\n".join([opening, *blocks, r"\end{document}"]) + "\n"


def _caption(text: str, label: str) -> str:
    return rf"\caption{{{escaped(text)}}}\label{{{label}}}"


def _float(environment: str, lines: list[str]) -> str:
    opening = rf"\begin{{{environment}}}[tp]\centering"
    return "\n".join([opening, *lines, rf"\end{{{environment}}}"])
