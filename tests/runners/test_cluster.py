"""Sweeps and studies through submitit: its local executor, and a mock of Slurm's commands."""

import errno
import fcntl
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from submitit import SlurmJob
from support import CITIES, ROOT, command, contents, own_agent, start, until, write

import tftrun
from tftrun.cli.main import main
from tftrun.runners import slurm as submission
from tftrun.runners.cluster import Share
from tftrun.runners.pool import Pool
from tftrun.store.spool import Spool

LOCAL = "hydra/launcher=submitit_local"
SLURM = "hydra/launcher=submitit_slurm"
ONE_JOB = f"{LOCAL} hydra.launcher.cpus_per_task=1024 workers=1"
GATED = "--config-dir own agent=mine runs=12 steps=2048"
"""Six blocks of two runs."""


def test_a_sweep_gives_the_folder_of_one_machine():
    sweep = f"env=replay env.path={CITIES} agent=q_learning,kalman runs=300"
    tftrun.run(f"{sweep} workers=1 out=here")
    tftrun.run(f"{sweep} {LOCAL} out=there")
    assert contents("there") == contents("here")


def test_a_study_tunes_and_evaluates_as_on_one_machine():
    write(
        "own/study/mine.yaml",
        """\
        common: drift=random_walk runs=20 steps=100
        stages: {only: {tune: {runs: 10}, agents: {Q: 'agent.alpha=0.01,0.3'}}}
        """,
    )
    tftrun.run("study=mine workers=1 out=here", config_dir="own")
    assert len(tftrun.run(f"study=mine {LOCAL} out=there", config_dir="own")) == 3
    assert contents("there") == contents("here")


def gated_agent():
    """It logs its process at the start of each run. After five, it waits for the file `go`.

    It goes through /proc, which holds no inputs, and leaves out the runs that checks replay.
    """
    own_agent(
        """\
        if self.t == 1 and not any("/checks/" in f.filename for f in traceback.extract_stack()):
            log, go = Path("/proc/self/cwd/log"), Path("/proc/self/cwd/go")
            with log.open("a") as file:
                print(os.getpid(), file=file)
            while len(log.read_text().split()) >= 5 and not go.exists():
                time.sleep(0.01)
        self.choice[:] = 0.25""",
        mark="",
        top="import os, time, traceback; from pathlib import Path",
    )


def players():
    return Path("log").read_text().split() if Path("log").exists() else []


def running_task(line):
    """The command, and its one task, once that has spooled two blocks and hangs in the third."""
    gated_agent()
    parent = start(f"{GATED} {line} out=there")
    until(lambda: len(players()) == 5 and len(list(Path("there").glob(".blocks/*/*.npz"))) == 2)
    assert len(set(players())) == 1  # the one core that it was to use
    return parent, psutil.Process(int(players()[0])).parent()


def ends_as_on_one_machine():
    assert len(players()) == 5 + 8  # the two spooled blocks are not played again
    assert command(f"{GATED} workers=1 out=here").returncode == 0
    assert contents("there") == contents("here")


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("minutes", "blow"),
    [(60, signal.SIGUSR2), (5, signal.SIGUSR2), (60, signal.SIGKILL)],
    ids=["preempted", "out of time", "killed"],
)
def test_a_job_that_is_cut_short_resumes(minutes, blow):
    parent, task = running_task(f"{ONE_JOB} hydra.launcher.timeout_min={minutes}")
    worker = psutil.Process(int(players()[0]))
    task.send_signal(blow)
    until(lambda: gone(worker))
    Path("go").touch()
    assert (parent.communicate()[1], parent.returncode) == ("", 0)
    ends_as_on_one_machine()


def test_ctrl_c_cancels_the_jobs_and_the_command_resumes():
    parent, _ = running_task(ONE_JOB)
    family = parent.children(recursive=True)
    os.killpg(parent.pid, signal.SIGINT)
    assert (parent.communicate()[1].count("\n"), parent.returncode) == (1, 130)
    until(lambda: all(map(gone, family)), patience=20)
    Path("go").touch()
    assert command(f"{GATED} {ONE_JOB} out=there").returncode == 0
    ends_as_on_one_machine()


@pytest.mark.usefixtures("hearing_ctrl_c")
def test_a_job_that_is_interrupted_twice_still_ends_its_workers(monkeypatch):
    """Ctrl-C reaches a local job from the terminal, and again through submitit."""
    stopped, stop = [], Pool.__exit__

    def stop_after_another_interrupt(pool, *error):
        signal.raise_signal(signal.SIGINT)
        stopped.append(stop(pool, *error))

    monkeypatch.setattr(Pool, "map", lambda *_: signal.raise_signal(signal.SIGINT))
    monkeypatch.setattr(Pool, "__exit__", stop_after_another_interrupt)
    with pytest.raises(KeyboardInterrupt):
        Share([], Spool(Path("o")), cores=1)()
    assert len(stopped) == 1


def test_damaged_blocks_are_all_played_again():
    line = "runs=12 steps=2048 compile=false"
    cell = tftrun.run(f"{line} workers=1 out=here").one()
    for first in range(0, 12, 2):
        write(Spool(Path("there")).path(cell.entry.id, range(first, first + 2)), "PK" * first)
    tftrun.run(f"{line} {ONE_JOB} out=there")
    assert contents("there") == contents("here")


def test_a_job_that_cannot_write_gives_the_cause():
    write("o/.blocks", "a file where the folder should be")
    done = command(f"runs=2 steps=5 compile=false {LOCAL} out=o")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Not a directory" in done.stderr


def test_a_failing_cell_is_named_and_costs_no_other():
    own_agent("raise KeyError('oops')", mark="")
    with pytest.raises(tftrun.RunError, match=r"agent=mine: Mine\.policy .* raised KeyError"):
        tftrun.run(f"agent=mine,q_learning runs=2 {LOCAL} out=o", config_dir="own")
    assert tftrun.load("o").cells.agent.tolist() == ["q_learning"]


@pytest.fixture
def slurm(mock_slurm):
    write(
        "own/hydra/launcher/ours.yaml",
        "defaults: [submitit_slurm]\npartition: long\narray_parallelism: 2\ncpus_per_task: 2",
    )
    return "--config-dir own -m seed=range(5) runs=9 hydra/launcher=ours hydra.launcher.mem_gb=3"


def test_slurm_gets_one_array_with_the_launchers_settings(slurm):
    done = command(f"{slurm} out=there")
    assert (done.returncode, done.stderr) == (0, "")
    script = Path("scripts").read_text()
    for option in ("array=0-1%2", "partition=long", "cpus-per-task=2", "mem=3GB", "time=60"):
        assert script.count(f"#SBATCH --{option}\n") == 1
    assert "#SBATCH --signal=USR2@10\n" in script
    here = tftrun.run("seed=range(5) runs=9 workers=1")
    assert tftrun.load("there").runs.equals(here.runs)


@pytest.mark.parametrize(
    ("state", "rounds"), [("CANCELLED by 1", 1), ("OUT_OF_MEMORY", 2), ("PREEMPTED", 2)]
)
def test_jobs_that_get_nowhere_are_given_up(slurm, state, rounds, monkeypatch, capsys):
    monkeypatch.setattr(submission, "REQUEUE_SECONDS", 0)
    write("state", state)
    assert main(f"{slurm} out=o".split()) == 1
    assert capsys.readouterr().err.count(f"its cluster job ended early ({state})") == 5
    assert Path("scripts").read_text().count("--array") == rounds


@pytest.mark.usefixtures("hearing_ctrl_c")
@pytest.mark.parametrize("during", ["sbatch", "scancel"])
def test_ctrl_c_during_one_of_slurms_commands_leaves_no_job(slurm, during, monkeypatch):
    if during == "sbatch":
        write("bin/sbatch", "#!/bin/bash\nkill -INT $PPID\necho Submitted batch job 7")
        write("bin/scancel", "#!/bin/bash\necho $1 >> cancelled")
    else:
        write("state", "PENDING")
        monkeypatch.setattr(SlurmJob, "done", lambda _: signal.raise_signal(signal.SIGINT))
        write("bin/scancel", "#!/bin/bash\nkill -INT $PPID $$\necho $1 >> cancelled")
    with pytest.raises(KeyboardInterrupt):
        tftrun.run(slurm.removeprefix("--config-dir own -m "), config_dir="own")
    assert Path("cancelled").read_text().split() == ["7_0", "7_1"]


ENDED = "BOOT_FAIL CANCELLED CANCELLED+ COMPLETED DEADLINE FAILED OUT_OF_MEMORY REVOKED TIMEOUT"
STOPPED = "NODE_FAIL PREEMPTED"
ALIVE = (
    "COMPLETING CONFIGURING PENDING POWER_UP_NODE REQUEUED REQUEUE_FED REQUEUE_HOLD RESIZING "
    "RESV_DEL_HOLD RUNNING SIGNALING SPECIAL_EXIT STAGE_OUT STOPPED SUSPENDED"
)


@pytest.mark.parametrize("state", f"{ENDED} {STOPPED} {ALIVE}".split())
def test_each_of_slurms_states(state, mock_slurm, monkeypatch):
    def is_done(state):
        write("state", state)
        watcher.update()
        return watcher.is_done("7_0", "cache")

    watcher = submission.Watcher()
    watcher.register_job("7_0")
    monkeypatch.setattr(submission, "REQUEUE_SECONDS", 3600)
    assert is_done(state) == (state in ENDED.split())
    monkeypatch.setattr(submission, "REQUEUE_SECONDS", 0)
    assert is_done(state) == (state not in ALIVE.split())
    assert is_done("FAILED")


def test_a_job_inherits_nothing_of_the_job_that_submits_it(slurm, monkeypatch):
    for name in ("SLURM_JOB_ID", "SLURM_MEM_PER_CPU", "SLURM_CONF", "SBATCH_ACCOUNT"):
        monkeypatch.setenv(name, "1")
    write("bin/sbatch", "#!/bin/bash\nenv | grep -E '^(SLURM|SBATCH)_' | sort > seen\nexit 1")
    assert main(f"{slurm} out=o".split()) == 2
    assert Path("seen").read_text().split() == ["SBATCH_ACCOUNT=1", "SLURM_CONF=1"]
    assert os.environ["SLURM_JOB_ID"] == "1"


def test_a_file_system_without_locks_is_refused(monkeypatch):
    def flock(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", flock)
    with pytest.raises(tftrun.InputError, match="No locks available"):
        tftrun.run("runs=2 out=o")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hydra/launcher=submitit_slrum", "submitit_slrum"),
        (f"{LOCAL} hydra.launcher.partition=a", "partition"),
        (f"{LOCAL} hydra.launcher.cpus_per_task=many", "many"),
        (f"{LOCAL} hydra.launcher.nodes=2", "must be 1"),
        (f"{LOCAL} hydra.launcher.mem_gb=1 hydra.launcher.cpus_per_task=8", "raise hydra.launcher"),
        (f"{LOCAL} +hydra.launcher.foo=2", "only its own keys"),
        (f"{LOCAL} out=100%j", "as a pattern"),
        (f"{SLURM} hydra.launcher.max_num_timeout=3", "has no effect"),
        (f"{SLURM} hydra.launcher.timeout_min=2 hydra.launcher.signal_delay_s=120", "no time"),
        ("hydra.job.chdir=true", "out= sets the results folder"),
    ],
)
def test_a_bad_launcher_is_refused(line, cause):
    with pytest.raises(tftrun.InputError, match=cause):
        tftrun.run(line)
    assert not list(Path().iterdir())


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "submitit", None)
    with pytest.raises(tftrun.InputError, match="slurm extra"):
        tftrun.run(LOCAL)


def test_folders_from_several_machines_report_as_one(undrawn):
    small = "runs=5 steps=20 compile=false workers=1"
    whole = tftrun.run(f"{small} agent=q_learning,kalman,bayesian out=whole")
    tftrun.run(f"{small} agent=q_learning,kalman out=a")
    tftrun.run(f"{small} agent=kalman,bayesian out=b")
    assert tftrun.load("a", "b").runs.equals(whole.runs)
    for folders in ("whole", "a b"):
        assert main(f"report {folders}".split()) == 0
    merged, single = contents("a/tables"), contents("whole/tables")
    assert merged.keys() == single.keys()
    assert all(merged[name] == single[name] for name in single if not name.startswith("cpu_time."))


def test_one_study_with_different_results_is_named_by_its_folders(undrawn):
    for folder in "abc":
        shutil.copytree(ROOT / "tests/fixtures/format_1", folder)
    for file in Path().glob("[bc]/studies/sample/analysis.json"):
        file.write_text(file.read_text(encoding="utf-8").replace('"holds"', '"fails"'), "utf-8")
    assert main(["report", "a", "b", "c"]) == 0
    assert pd.read_csv("a/tables/claims.csv")[["study", "verdict"]].to_numpy().tolist() == [
        ["A sample study, in a", "holds"],
        ["A sample study, in b", "fails"],
    ]
