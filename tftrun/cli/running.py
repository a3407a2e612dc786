"""Run experiments on learning in worlds that change.

examples:
  tftrun drift=random_walk agent=kalman runs=2000    one cell: an agent in a world
  tftrun -m agent=q_learning,kalman drift=periodic   a sweep over several cells
  tftrun study=tracking                              a study, with its claims
  tftrun paper.yaml runs=20                          your own experiment file
  tftrun agent=my_module.MyAgent agent.gain=0.1      your own class, with no YAML

subcommands, each with its own --help:
  report [DIR ...]  draw the figures, and write report.html
  list [GROUP]      list every option, or those of one group
  diagnose FILE     say how your own table or decision log drifts
  verdicts STUDY    check that a study's verdicts do not change with the seed

groups; choose with GROUP=OPTION, and set its keys as in agent.alpha=0.2:
  env               the problem that the agent faces
  drift             how that problem changes over time
  agent             the learner
  agent/explore     how the agent picks an action from its estimates
  agent/detector    a test for change, which restarts the agent
  metrics           what to measure, besides reward and regret
  study             a fixed set of sweeps, with an analysis

top-level keys:
  runs              how many independent runs each cell has
  steps             how many steps each run has
  seed              cells with the same seed meet the same worlds and noise
  points            the most steps that a curve records
  traces            how many runs are kept in detail
  log               how many runs keep every step, in steps.parquet
  compile           false runs the same code as Python, for a debugger
  workers           how many processes; by default, one for each usable core
  out               the results folder; by default, one under outputs/
"""

from argparse import ArgumentParser, Namespace
from importlib.metadata import version
from typing import TYPE_CHECKING

from tftrun.cli.hydra_flags import add_hydra_flags, overrides_of
from tftrun.cli.terminal import add_config_dir
from tftrun.core.errors import RunError
from tftrun.runners.collector import lasting_imports

if TYPE_CHECKING:
    from tftrun.config.request import Request


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="[FILE.yaml] KEY=VALUE")
    add_config_dir(parser)
    add_hydra_flags(parser)
    parser.add_argument("--version", action="version", version=f"tftrun {version('tftrun')}")


def main(arguments: Namespace) -> None:
    """Imports wait until they are needed, so that help and most refusals come quickly."""
    with lasting_imports():
        from tftrun.config.printing import as_experiment_file
        from tftrun.config.request import Request
        from tftrun.engine.users.workspace import importing_from

    with importing_from([]):  # a built-in option, too, may be imported as a user's class is
        request = Request(overrides_of(arguments), arguments.multirun, arguments.config_dir)
    if arguments.cfg:
        print(as_experiment_file(request, arguments.resolve), end="")
    else:
        _play(request)


def _play(request: "Request") -> None:
    with lasting_imports():
        from tftrun.api import carry_out
        from tftrun.cli.progress import progress_bar
        from tftrun.cli.summary import print_summary
        from tftrun.runners.execute import Tally

    tally = Tally()
    with progress_bar() as progress:
        results, failures = carry_out(request, progress, tally)
    if len(results):
        print_summary(results, tally, request.out)
    if failures:
        raise RunError(failures)
