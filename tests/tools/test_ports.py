"""Separate launches that meet through ports, published names and sockets."""

import socket
import uuid
from subprocess import Popen
from typing import Any

import pytest
from conftest import Weft
from processes import eventually, finish

pytestmark = pytest.mark.usefixtures("each_transport")


def launch(weft: Weft, ranks: int, steps: str, **options: Any) -> Popen[str]:
    """With no ranks, there is no launcher."""
    launcher = [weft.tool("mpirun"), "-n", str(ranks)] if ranks else []
    return weft.start(*launcher, weft.program("ports"), *steps.split(), **options)


def output_of(process: Popen[str]) -> str:
    status, output, errors = finish(process)
    assert (status, errors) == (0, "")
    return output


def open_port(weft: Weft) -> tuple[Popen[str], str]:
    server = launch(weft, 1, "open save=port accept disconnect")
    assert eventually((weft.scratch / "port").exists)
    return server, (weft.scratch / "port").read_text().strip()


def test_two_launches_meet_until_the_port_is_closed(weft: Weft) -> None:
    server = launch(weft, 2, "open save=port accept disconnect accept disconnect close save=closed")
    client = launch(weft, 3, "load=port connect disconnect connect disconnect load=closed connect")
    assert output_of(server) == "met as 5\n" * 2
    *met, refusal = output_of(client).splitlines()
    assert met == ["met as 5"] * 2 and refusal.endswith("(MPI_ERR_PORT)")


def test_a_published_name_reaches_another_launch(weft: Weft) -> None:
    name = uuid.uuid4()
    server = launch(weft, 0, f"open publish={name} save=up accept unpublish={name} save=down")
    weft.write("nothing", "no port")
    steps = f"load=up load=nothing lookup={name} connect load=down lookup={name}"
    met, refusal = output_of(launch(weft, 2, steps)).splitlines()
    assert met == "met as 3" and refusal.endswith("(MPI_ERR_NAME)")
    assert output_of(server) == "met as 3\n"


def test_wrong_names_and_stray_bytes_do_not_disturb_a_server(weft: Weft) -> None:
    server, name = open_port(weft)
    wrong_secret = name[:-1] + ("0" if name[-1] != "0" else "1")
    for wrong in ("nonsense", name[:25], name + ",nowhere", wrong_secret):
        weft.write("wrong", wrong)
        assert output_of(launch(weft, 0, "load=wrong connect")).endswith("(MPI_ERR_PORT)\n")
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as noisy:
        for stray in (silent, noisy):
            stray.connect("\0weft-port-" + name.split(":")[1])
        noisy.sendall(b"GET / HTTP/1.0\r\n" * 100)
        assert output_of(launch(weft, 1, "load=port connect disconnect")) == "met as 2\n"
    assert output_of(server) == "met as 2\n"


@pytest.mark.parametrize("verb", ["accept", "connect"])
def test_the_timeout_hint_ends_a_wait(weft: Weft, verb: str) -> None:
    assert "within the timeout" in output_of(launch(weft, 2, f"open timeout=0.2 {verb}"))


def test_a_socket_joins_two_processes(weft: Weft) -> None:
    ends = [end.detach() for end in socket.socketpair()]
    both = [launch(weft, 0, f"join={end} barrier disconnect", pass_fds=[end]) for end in ends]
    assert [output_of(process) for process in both] == ["", ""]


def test_the_death_of_a_connected_job_is_noticed(weft: Weft) -> None:
    server = launch(weft, 1, "open save=port accept barrier")
    launch(weft, 0, "load=port connect vanish")
    status, _, errors = finish(server)
    assert status != 0 and "of job" in errors
