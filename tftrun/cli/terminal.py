"""What the subcommands share. Tables are rich on a terminal, and plain text when piped."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def add_config_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config-dir",
        "-cd",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own options, laid out like conf/",
    )


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numbers: bool = False
) -> None:
    """`numbers` follow the first column and are never folded: any that do not fit are left out."""
    lines = [list(header), *map(list, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if sys.stdout.isatty():
        console, shown = Console(), len(header)
        while numbers and shown > 2 and 22 + sum(w + 3 for w in widths[1:shown]) > console.width:
            shown -= 1
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for at, title in enumerate(header[:shown]):
            table.add_column(Text(title), overflow="fold", no_wrap=numbers and at > 0)
        for line in lines[1:]:
            table.add_row(*map(Text, line[:shown]))
        console.print(table)
    else:
        for line in lines:
            print("  ".join(map(str.ljust, line, widths)).rstrip())
