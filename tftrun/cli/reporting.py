"""Draw the figures of one or more results folders, and write report.html."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tftrun.core.files import YAML_SUFFIXES
from tftrun.report.page import write_report
from tftrun.store.latest import newest_folder
from tftrun.store.loading import load


def add_arguments(parser: ArgumentParser) -> None:
    about = "a results folder or an experiment file; by default, the last folder written from here"
    parser.add_argument("folders", nargs="*", metavar="DIR", type=Path, help=about)
    parser.add_argument("--out", type=Path, help="where to write; by default, the first DIR")


def main(arguments: Namespace) -> None:
    folders = [_results_folder(path) for path in arguments.folders] or [newest_folder()]
    report = write_report(load(*folders), arguments.out)
    for problem in report.problems:
        print(f"tftrun: {problem}", file=sys.stderr)
    print(report.page)


def _results_folder(path: Path) -> Path:
    """An experiment file stands for the folder that it writes to when it has no overrides."""
    if path.suffix not in YAML_SUFFIXES or path.is_dir():
        return path
    from tftrun.config.request import Request  # reading a folder needs neither Hydra nor the parts

    return Request([str(path)]).out
