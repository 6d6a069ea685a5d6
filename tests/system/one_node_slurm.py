"""Run a command beside a Slurm of one node that nothing outside can reach.

Usage, as root: unshare --net --mount python one_node_slurm.py COMMAND...
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def format_configuration(directory):
    host = socket.gethostname().split(".")[0]
    settings = {
        "ClusterName": "tests",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": f"socket={directory}/munge.socket",
        "StateSaveLocation": directory,
        "SlurmdSpoolDir": directory,
        "SlurmctldPidFile": directory / "controller.pid",
        "SlurmdPidFile": directory / "node.pid",
        "ProctrackType": "proctrack/linuxproc",  # containers have no cgroups to hand out
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SchedulerParameters": "batch_sched_delay=0",
        "SlurmdParameters": "config_overrides",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000",
        "PartitionName": "short Nodes=ALL Default=YES State=UP",
    }
    return "".join(f"{key}={value}\n" for key, value in settings.items())


def wait_until(condition, name):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"{name} did not start")
        time.sleep(0.2)


def main():
    if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
        sys.exit(__doc__)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # glibc resolves no IPv4 name for Slurm while 127.0.0.1 is the machine's only address.
    subprocess.run(["ip", "address", "add", "127.0.1.1/8", "dev", "lo"], check=True)
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        directory.chmod(0o755)
        (directory / "slurm.conf").write_text(format_configuration(directory))
        # Job steps ignore SLURM_CONF, so the file takes the default path, in this namespace alone.
        subprocess.run(["mount", "--bind", directory, "/etc/slurm"], check=True)
        (directory / "munge.key").touch(0o600)
        (directory / "munge.key").write_bytes(os.urandom(128))

        def start_daemon(*command):
            process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.terminate)

        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        start_daemon(
            "munged", "--foreground", *(f"--{k}={directory}/munge.{v}" for k, v in files.items())
        )
        wait_until((directory / "munge.socket").exists, "munged")
        start_daemon("slurmctld", "-D")
        start_daemon("slurmd", "-D")
        wait_until(lambda: subprocess.getoutput("sinfo --noheader --format=%T") == "idle", "Slurm")
        return subprocess.call(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
