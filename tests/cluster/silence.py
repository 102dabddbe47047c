"""Two hosts, and a network between them that stops carrying packets and tells neither end."""

import subprocess
import time
from typing import Any

from conftest import Word
from networks import Lab

TIMEOUT = 3
SHORT = ("--mca", "btl_ucx_timeout", TIMEOUT)
SMALL_SOCKETS = {"UCX_TCP_SNDBUF": "32k", "UCX_TCP_RCVBUF": "128k"}
ENDS = ("from alpha (10.1.0.1) to beta (10.1.0.2)", "from beta (10.1.0.2) to alpha (10.1.0.1)")


def wire(lab: Lab, networks: int = 1) -> None:
    """With fixed neighbours, not even a failure of ARP gives a cut away."""
    lab.add_hosts("alpha", "beta")
    lab.join_for_launcher()
    for net in range(1, networks + 1):
        for own, host in enumerate(lab.hosts, 1):
            lab.plug(host, f"eth{net}", f"10.{net}.0.{own}/24", f"net{net}")
            lab.ip(host, f"link set eth{net} address 02:00:00:00:00:0{own}")
            lab.ip(host, f"neighbour add 10.{net}.0.{3 - own} dev eth{net} "
                         f"lladdr 02:00:00:00:00:0{3 - own}")


def start(lab: Lab, *scene: Word, options: tuple[Word, ...] = SHORT) -> subprocess.Popen[Any]:
    return lab.start("-H", "alpha,beta", *options, lab.weft.program("links"), *scene,
                     env=SMALL_SOCKETS)


def output_of(job: subprocess.Popen[str]) -> str:
    """PRRTE has warnings of its own."""
    output, errors = job.communicate(timeout=60)
    assert job.returncode == 0 and "weft" not in errors and "UCX" not in errors, errors
    return output


def errors_after_cut(lab: Lab, job: subprocess.Popen[Any], timeout: int, delay: float = 0) -> str:
    assert job.stdout is not None and job.stdout.readline() == "ready\n"
    time.sleep(delay)
    lab.shell("ip link set beta-eth1 nomaster")
    cut = time.monotonic()
    errors: str = job.communicate(timeout=timeout + 20)[1]
    assert time.monotonic() - cut > timeout / 2
    assert job.returncode != 0 and " UCX  " not in errors, errors
    return errors
