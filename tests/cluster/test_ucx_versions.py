"""The newest UCX, and a site's own settings for it and for the one that Weft was built with."""

import re

import pytest
from conftest import Changes, Weft, Word, needs_ucx
from networks import newest_ucx

pytest_plugins = ["conftest"]
pytestmark = needs_ucx


@pytest.fixture(params=["built_with", "newest"])
def each_ucx(weft: Weft, request: pytest.FixtureRequest) -> None:
    if request.param == "newest":
        weft.environment["WEFT_MCA_btl_ucx_library_dir"] = str(newest_ucx())


def explanation(weft: Weft, *options: Word, env: Changes | None = None) -> str:
    result = weft.mpirun("-n", 2, "--explain", "--mca", "btl", "ucx", *options,
                         weft.program("tour"), env=env)
    assert result.returncode == 0, result.stderr
    assert result.stdout == "ranks 2, nodes 1, programs 1\n"
    return result.stderr


def test_a_ucx_linked_with_z_now_is_loaded_whole(weft: Weft) -> None:
    folder = newest_ucx()
    assert "NOW" in weft.run("readelf", "--dynamic", folder / "libucm.so.0").stdout
    told = explanation(weft, "--mca", "btl_ucx_library_dir", folder, env={"LD_DEBUG": "files"})
    started = set(re.findall(r"calling init: (\S+)/(libuc[mstp]\.so\.0)", told))
    assert {(path.removesuffix("/."), name) for path, name in started} == {
        (str(folder), f"libuc{part}.so.0") for part in "mstp"}
    assert f" in {folder}, transports" in told


def test_the_launchers_library_path_does_not_mix_two_versions(weft: Weft) -> None:
    folder = newest_ucx()
    told = explanation(weft, "-x", f"LD_LIBRARY_PATH={folder}", env={"LD_DEBUG": "files"})
    started = re.findall(r"calling init: (\S+?)(?:/\.)?/libuc[mstp]\.so\.0", told)
    assert len(started) == 8 and len(set(started)) == 1


@pytest.mark.parametrize("place", ["home", "config_dir", "working_folder"])
def test_a_ucx_conf_chooses_transports_and_devices(weft: Weft, each_ucx: None, place: str) -> None:
    file = weft.write("site/ucx.conf", "\ufeffUCX_TLS = tcp,self\r\n\r\nUCX_NET_DEVICES=lo\r\n")
    variables = {"home": {"HOME": file.parent}, "config_dir": {"UCX_CONFIG_DIR": file.parent}}
    options = ("--wdir", file.parent) if place == "working_folder" else ()
    told = explanation(weft, *options, env={"UCX_NET_DEVICES": None, **variables.get(place, {})})
    assert "transports 'tcp,self', devices 'lo'" in told


SITES = {"TCP_RX_SEG_SIZE": "96k", "TCP_TX_SEG_SIZE": "16k", "FLUSH_WORKER_EPS": "y",
         "KEEPALIVE_INTERVAL": "50s", "TCP_CONN_NB": "n", "TCP_KEEPIDLE": "7s", "MEM_EVENTS": "y",
         "TCP_KEEPINTVL": "3s", "ERROR_SIGNALS": "ILL", "DEBUG_SIGNO": "0", "VFS_ENABLE": "n"}


def test_no_default_hides_a_line_of_ucx_conf(weft: Weft, each_ucx: None) -> None:
    def in_ucxs_environment() -> set[str]:
        told = explanation(weft, env={"UCX_LOG_LEVEL": "info"})
        lines = [line for line in told.splitlines() if re.search("env variables?:", line)]
        return set(re.findall(r"UCX_(\w+)=", " ".join(lines)))

    assert in_ucxs_environment() >= SITES.keys()
    weft.write("ucx.conf", "".join(f"UCX_{name}={value}\n" for name, value in SITES.items()))
    left = in_ucxs_environment()
    assert "LOG_FILE" in left and not left & SITES.keys()


def test_the_program_keeps_its_signals_and_environment(weft: Weft, each_ucx: None) -> None:
    weft.write("ucx.conf", "UCX_TLS=tcp\n")
    result = weft.mpirun("-n", 2, "--mca", "btl", "ucx", weft.program("undisturbed"))
    assert (result.stdout, result.stderr, result.returncode) == ("UCX\n", "", 0)


def test_a_parameter_beats_ucx_conf(weft: Weft, each_ucx: None) -> None:
    weft.write("ucx.conf", "UCX_TLS=rc\nUCX_NET_DEVICES=absent0\n")
    options = ("--mca", "btl_ucx_transports", "tcp", "--mca", "btl_ucx_devices", "lo")
    told = explanation(weft, *options, env={"UCX_NET_DEVICES": None})
    assert "transports 'tcp', devices 'lo'" in told


def test_a_first_contact_with_a_busy_peer_sleeps(weft: Weft, each_ucx: None) -> None:
    result = weft.mpirun("-n", 2, "--mca", "btl", "ucx", weft.program("links"), "first", 1)
    assert float(result.stdout) < 0.1


@pytest.mark.parametrize("size", [20_000, 5_000_001])
def test_tcp_sends_from_the_programs_buffer(weft: Weft, each_ucx: None, size: int) -> None:
    result = weft.mpirun("-n", 2, "--mca", "btl", "ucx", weft.program("socket_writes"), "one", size)
    assert "sent in place" in result.stdout and result.returncode == 0


def test_a_window_that_asks_for_atomics_counts_right(weft: Weft, each_ucx: None) -> None:
    result = weft.mpirun("-n", 3, "--explain", "--mca", "btl", "ucx", "--mca", "osc", "rdma",
                         "--mca", "btl_ucx_remote_access", "always", weft.program("connecting"),
                         "atomics")
    assert result.returncode == 0, result.stderr
    is_newest = "WEFT_MCA_btl_ucx_library_dir" in weft.environment
    assert ("updates this window by a btl's atomics" in result.stderr) != is_newest
