"""A private one-node Slurm on 127.0.0.1, with its own key, ports and state."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

DAEMONS = Path("/usr/sbin")

CONFIGURATION = """\
ClusterName=kapbench-test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmdLogFile={folder}/slurmstepd.log
PlugStackConfig={folder}/plugstack.conf
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=test Nodes={host} Default=YES State=UP
"""


def wait_until(condition: Callable[[], object], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


@dataclass
class Cluster:
    environment: dict[str, str]

    def call(self, *command: object, cwd: Path | None = None, **variables: str) -> str:
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd,
            env={**self.environment, **variables},
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert done.returncode == 0, f"{command}: {done.stderr}"
        return done.stdout

    def job(self, number: str) -> dict[str, str]:
        """The fields of `scontrol show job`."""
        words = self.call("scontrol", "--oneliner", "show", "job", number).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def drain(self) -> None:
        wait_until(lambda: not self.call("squeue", "--noheader"), "the queue is empty")

    def cancel_all(self) -> None:
        self.call("scancel", "--partition=test")
        self.drain()


@contextmanager
def daemon(name: str, arguments: list[str], cluster: Cluster, folder: Path) -> Iterator[None]:
    log = folder / f"{name}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [DAEMONS / name, *arguments], env=cluster.environment, stdout=output, stderr=output, cwd=folder
        )
    try:
        yield
    finally:
        process.terminate()
        try:
            process.wait(timeout=20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        print(log.read_text())  # pytest shows it after a failure


def two_free_ports() -> tuple[int, int]:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


@contextmanager
def private_cluster() -> Iterator[Cluster]:
    with ExitStack() as stack:
        # Not under pytest's folder: munge wants a short path that everyone may enter.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp")))
        folder.chmod(0o755)
        key = folder / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        controller_port, node_port = two_free_ports()
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(
                host=host, folder=folder, controller_port=controller_port, node_port=node_port
            )
        )
        (folder / "state").mkdir()
        (folder / "spool").mkdir()
        # A site's defaults, such as an account or another cluster, must not reach this one.
        site = ("SLURM_", "SBATCH_", "SRUN_", "SQUEUE_", "SCANCEL_", "SINFO_", "SCONTROL_")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(site)}
        cluster = Cluster({**environment, "SLURM_CONF": str(folder / "slurm.conf")})

        files = {"key-file": key.name, "socket": "munge.socket", "pid-file": "munge.pid", "seed-file": "seed"}
        munge = ["--foreground", *(f"--{option}={folder / name}" for option, name in files.items())]
        stack.enter_context(daemon("munged", munge, cluster, folder))
        wait_until((folder / "munge.socket").exists, "munge listens", 30)
        stack.enter_context(daemon("slurmctld", ["-D"], cluster, folder))
        stack.enter_context(daemon("slurmd", ["-D"], cluster, folder))
        wait_until(
            lambda: cluster.call("sinfo", "--noheader", "--format=%T") == "idle\n", "the node is up", 60
        )
        stack.callback(cluster.cancel_all)
        yield cluster
