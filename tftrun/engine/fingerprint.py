"""What decides a cell's numbers besides its config, as far as is known before it plays."""

from collections.abc import Mapping
from pathlib import Path

from tftrun.engine.parameters import file_keys, part_class
from tftrun.engine.source import source_digest
from tftrun.engine.users.versions import file_version
from tftrun.engine.users.workspace import workspace
from tftrun.store.cell import Config, Fingerprint, Spec, digest, role_of


def fingerprint(config: Config) -> Fingerprint:
    specs = dict(config.keyed_specs())
    metrics = {key: spec for key, spec in specs.items() if role_of(key) == "metrics"}
    players = {key: spec for key, spec in specs.items() if key not in metrics}
    return Fingerprint(source=_digest(players), metrics=_digest(metrics) if metrics else "")


def data_files(specs: Mapping[str, Spec]) -> dict[str, Path]:
    """The files that these parts declare that they read, by key, as in `env.path`."""
    files = {}
    for key, spec in specs.items():
        for name in file_keys(part_class(spec)):
            value = spec.get(name)
            if isinstance(value, str) and Path(value).is_file():
                files[f"{key}.{name}"] = Path(value)
    return files


def _digest(specs: Mapping[str, Spec]) -> str:
    source = source_digest(map(part_class, specs.values()))
    versions = [file_version(path) for path in data_files(specs).values()]
    versions += [each.version for each in workspace().definitions_in(specs.values()).values()]
    return digest([source, versions]) if versions else source
