"""Runs experiments and builds agents from Python. The command line goes through it too."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tftrun.config.agents import standalone_agent
from tftrun.config.catalog import Catalog
from tftrun.config.compose import Composer
from tftrun.config.experiment_file import is_file_name
from tftrun.config.overrides import split
from tftrun.config.python_agents import AgentChoice, read_agents
from tftrun.config.request import Request
from tftrun.core.agent import Agent
from tftrun.core.errors import InputError, RunError
from tftrun.core.task import Task
from tftrun.engine.users.workspace import importing_from
from tftrun.runners.execute import Progress, Tally
from tftrun.runners.interrupts import interruptible
from tftrun.store.cell_folder import CellIndex
from tftrun.store.folder import prepare_folder
from tftrun.store.results import Results
from tftrun.study.plan import plan_for
from tftrun.study.session import Session


def run(
    overrides: str | Path | Sequence[str | Path] = (),
    config_dir: str | Path | None = None,
    agents: Mapping[str, AgentChoice] | None = None,
) -> Results:
    """Run what `tftrun` would with these overrides, and return the results of this call.

    Parameters
    ----------
    overrides : str, Path or list
        As on the command line. Sweeps need no `-m`. A `Path` is an experiment file.
    config_dir : str or Path, optional
        A folder of your own options, as for `--config-dir`.
    agents : dict, optional
        The agents to play, by the names that the results give them. Each is a string of
        overrides, a class, or a class with its settings: `(MyAgent, "agent.gain=0.1,0.3")` or
        `functools.partial(MyAgent, gain=0.1)`. The class may be a notebook's or a script's.

    Returns
    -------
    Results
        The cells that were asked for, whether they were computed now or reused.

    Raises
    ------
    InputError
        Before anything runs.
    RunError
        If cells failed, once the others are stored.

    Examples
    --------
    >>> import tftrun
    >>> world = "env.means=[0,1] runs=3 steps=10 compile=false workers=1"
    >>> results = tftrun.run(f"{world} agent=constant,oracle")
    >>> results.cells[["agent", "regret"]]
          agent  regret
    0  constant     5.0
    1    oracle     0.0
    >>> class First(tftrun.Agent):
    ...     def policy(self, cue):
    ...         return 0
    >>> tftrun.run(world, agents={"Mine": First}).cells.regret.tolist()
    [10.0]
    """
    named = read_agents({} if agents is None else agents)
    folders = [config_dir] if config_dir else []
    with interruptible(exits=False), importing_from([], named.classes):
        request = Request(
            _words(overrides),
            config_dirs=folders,
            agents=named.overrides,
        )
        results, failures = carry_out(request, Progress(), Tally())
    if failures:
        raise RunError(failures)
    return results


def build_agent(
    overrides: str | Sequence[str], task: Task, seed: int = 0, config_dir: str | Path | None = None
) -> Agent:
    """Build an agent from its config, to play in a loop of your own. It runs as plain Python.

    Its settings are taken as they stand: none is converted to the units of your rewards.

    Parameters
    ----------
    overrides : str or list of str
        The agent's option and keys, as on the command line.
    task : Task
        All that the agent is told. Without `steps` it plays without end, and an agent that works
        something out from them is refused. With `steps`, play no more than that.
    seed : int
        The agent draws the random numbers that it would in a cell's first run under this seed.
    config_dir : str or Path, optional
        A folder of your own options.

    Returns
    -------
    Agent
        With a detector, the detector that wraps the agent.

    Examples
    --------
    >>> from tftrun import Outcome, Task, build_agent
    >>> agent = build_agent("agent=q_learning agent.alpha=0.5", Task(actions=2))
    >>> agent.policy(None)
    array([0.5, 0.5])
    >>> agent.observe(Outcome(action=1, reward=1.0, propensity=0.5))
    >>> agent.policy(None)
    array([0.05, 0.95])
    """
    words = split(overrides) if isinstance(overrides, str) else overrides
    composer = Composer(Catalog([config_dir] if config_dir else []))
    with importing_from(composer.catalog.module_folders()):
        return standalone_agent(composer, words, task, seed)


def carry_out(request: Request, progress: Progress, tally: Tally) -> tuple[Results, list[str]]:
    """Check the whole request, then play it. Returns what finished, and why the rest failed."""
    with importing_from(request.composer.catalog.module_folders()), request.runner as runner:
        sessions = [Session(request, progress, tally, study) for study in request.studies]
        plans = [plan_for(session) for session in sessions]

        known = {cell.id: cell for plan in plans for cell in plan.known_cells()}
        stored_ids = CellIndex(request.out).versions
        new_cells = [cell for cell in known.values() if cell.id not in stored_ids]
        if new_cells:
            runner.admit(new_cells, request.out)
        prepare_folder(request.out, [study for study in request.studies if study])

        failures = []
        for plan in plans:
            try:
                plan.carry_out()
            except RunError as error:
                failures += error.failures

    stored = []
    findings = []
    for session in sessions:
        tally.notices += session.notices()
        stored += session.stored
        if session.study and session.findings:
            findings.append((session.study, session.findings))
    return Results(stored, findings, folders=[request.out]), failures


def _words(overrides: str | Path | Sequence[str | Path]) -> list[str]:
    if isinstance(overrides, Mapping):
        raise InputError('give the overrides as text, such as "drift=jumps runs=5", not as a dict')
    if isinstance(overrides, str):
        overrides = split(overrides)
    elif isinstance(overrides, Path):
        overrides = [overrides]
    for word in overrides:
        if isinstance(word, Path) and not is_file_name(str(word)):
            raise InputError(f"{word} is not an experiment file, whose name ends in .yaml")
    return [str(word) for word in overrides if word not in ("-m", "--multirun")]
