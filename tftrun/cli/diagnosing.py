"""Say which arm of a table or a log is best now, how the arms drift, and which learner to run."""

import json
import re
import shlex
from argparse import ArgumentParser, Namespace

from tftrun.cli.progress import progress_bar
from tftrun.cli.terminal import print_table
from tftrun.core.errors import InputError
from tftrun.data.doubt import Doubt
from tftrun.data.options import as_overrides
from tftrun.diagnosis.diagnose import carry_out, flags


def add_arguments(parser: ArgumentParser) -> None:
    about = "CSV, TSV, gzipped CSV, JSON Lines, xlsx or Parquet"
    parser.add_argument("file", metavar="FILE", help=about)
    about = (
        "how to read it, as for env=replay: a column's role, such as env.time=day, "
        "env.action=variant, env.reward=clicks, env.trials=views or env.ignore=[id]; "
        "env.lower_is_better=true; env.missing=skip"
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help=about)
    about = "a log's actions were drawn at random, as in an A/B test"
    parser.add_argument("--randomised", "--randomized", action="store_true", help=about)
    about = "skip the tuning and testing of learners, which takes most of the time"
    parser.add_argument("--no-learners", dest="learners", action="store_false", help=about)
    parser.add_argument("--json", action="store_true", help="print one JSON object, and no text")


def main(arguments: Namespace) -> None:
    asked = arguments.file, arguments.overrides, arguments.randomised, arguments.learners
    try:
        with progress_bar() as progress:
            diagnosis = carry_out(*asked, progress)
    except Doubt as doubt:
        raise InputError(
            f"{doubt} To read it so, run: {_command_that_settles(doubt, arguments)}"
        ) from None

    if arguments.json:
        print(json.dumps(diagnosis.to_dict() | {"report": str(diagnosis.report())}, indent=2))
        return
    for paragraph in diagnosis.paragraphs:
        if isinstance(paragraph, str):
            print(*map(_plain, paragraph.split("\n")), sep="\n", end="\n\n")
        else:
            print_table([*map(_plain, paragraph)], paragraph.map(_plain).to_numpy().tolist())
    print(diagnosis.report())


def _plain(text: str) -> str:
    """A name in the file must not move the cursor or colour the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def _command_that_settles(doubt: Doubt, arguments: Namespace) -> str:
    replaced = {f"env.{key}" for key in doubt.settings}
    kept = [word for word in arguments.overrides if word.partition("=")[0] not in replaced]
    words = [arguments.file, *kept, *as_overrides(doubt.settings)]
    words += flags(arguments.randomised, arguments.learners)
    if arguments.json:
        words.append("--json")
    return shlex.join(["tftrun", "diagnose", *words])
