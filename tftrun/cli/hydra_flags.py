"""The flags of Hydra's own command line. Those that tftrun lacks name their equivalent."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from tftrun.core.errors import InputError
from tftrun.core.files import yaml_names

_EQUIVALENTS = {
    ("--info", "-i"): "tftrun list shows the options, and --cfg job the config",
    ("--run", "-r"): "one run is the default; hydra.mode=RUN turns a file's sweep off",
    ("--package", "-p"): "--cfg job prints the whole config",
    ("--hydra-help",): "see tftrun --help",
    ("--shell-completion", "-sc"): "tftrun list shows the options",
    ("--experimental-rerun",): "run the config.yaml in a cell's folder",
}


def add_hydra_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--multirun", "-m", action="store_true", help="sweep over a,b or range()")
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="run NAME.yaml")
    parser.add_argument("--config-path", "-cp", metavar="DIR", help="the folder of that file")
    about = "print the experiment as a file, instead of running it"
    parser.add_argument("--cfg", "-c", metavar="job", help=about)
    about = "with --cfg, print the values of formulas and interpolations"
    parser.add_argument("--resolve", action="store_true", help=about)
    for flags in _EQUIVALENTS:
        parser.add_argument(*flags, dest=flags[0], nargs="?", const="", help=SUPPRESS)


def overrides_of(arguments: Namespace) -> list[str]:
    """The command's overrides, with those that its flags stand for."""
    _refuse_unsupported(arguments)
    mode = ["hydra.mode=MULTIRUN"] if arguments.multirun else []
    return [*_named_file(arguments), *arguments.overrides, *mode]


def _refuse_unsupported(arguments: Namespace) -> None:
    for (flag, *_), equivalent in _EQUIVALENTS.items():
        if getattr(arguments, flag) is not None:
            raise InputError(f"{flag} is not supported: {equivalent}")
    if arguments.cfg not in (None, "job"):
        raise InputError(
            f"--cfg {arguments.cfg} is not supported: --cfg job prints the config, "
            "with any of Hydra's keys that are set"
        )
    if arguments.resolve and not arguments.cfg:
        raise InputError("--resolve goes with --cfg job")


def _named_file(arguments: Namespace) -> list[str]:
    """Without --config-path, it is sought in the working folder, conf/ and any --config-dir."""
    if arguments.config_name is None and arguments.config_path is None:
        return []
    name = arguments.config_name or "config"
    names = yaml_names(name)
    folders = (
        [arguments.config_path] if arguments.config_path else [*arguments.config_dir, ".", "conf"]
    )
    for folder in folders:
        for file in (Path(folder, each).expanduser() for each in names):
            if file.is_file():
                return [str(file)]
    if name == "config" and not arguments.config_path:  # the built-in one
        return []
    raise InputError(f"there is no {names[0]} in {' or '.join(folders)}; see --config-path")
