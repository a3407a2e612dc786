"""Say how a table of rewards drifts, and which learner to deploy. It also reads decision logs."""

from argparse import ArgumentParser, Namespace

from tftrun.cli.progress import progress_bar
from tftrun.cli.terminal import print_table
from tftrun.diagnosis.diagnose import diagnose
from tftrun.report.page import write_report
from tftrun.report.tables import readable
from tftrun.store.loading import load


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, gzipped CSV, xlsx or Parquet")
    about = "how to read it, as for env=replay: env.lower_is_better=true, env.missing=skip, ..."
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help=about)
    about = "a log's actions were drawn at random, with fixed chances"
    parser.add_argument("--randomised", action="store_true", help=about)


def main(arguments: Namespace) -> None:
    with progress_bar() as progress:
        findings, out = diagnose(
            arguments.file, arguments.overrides, arguments.randomised, progress
        )
    for name in ("arms", "learners"):
        if name in findings.tables:
            table = readable(findings.tables[name].drop(columns="setting", errors="ignore"))
            print_table(list(table), table.to_numpy().tolist())
            print()
    print(*findings.analysis.summary, sep="\n")
    print(f"\n{write_report(load(out), out).page}")
