"""Other libraries' settings for the network and the environment are followed or named, and never
stop a job. Those that place ranks are in test_foreign_placement.py."""

import re
from typing import Any

import pytest
from conftest import Result, Weft, needs_ucx

NODES = ("--mca", "runtime_virtual_nodes", 2)


def variables(words: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in words.split())


def meet(weft: Weft, *options: Any, env: str = "", ranks: int = 2) -> Result:
    result = weft.mpirun("-n", ranks, *options, weft.program("one_barrier"), env=variables(env))
    assert (result.returncode, len(result.stdout.splitlines())) == (0, ranks), result.stderr
    return result


def btls_used(result: Result) -> set[str]:
    return set(re.findall(r"btl (\w+) \(priority -?\d+\) reaches", result.stderr))


def parameter(weft: Weft, name: str, *options: Any, env: str) -> tuple[Any, str]:
    facts = weft.facts("--all", *options, env=variables(env))
    found = next(each for each in facts["parameters"] if each["name"] == name)
    return found["value"], found["source"]


@needs_ucx
@pytest.mark.parametrize("env, options, used", [
    ("OMPI_MCA_btl=tcp,self", "", "ucx"),
    ("", "-x OMPI_MCA_btl=^vader", "ucx"),
    ("", "-env OMPI_MCA_btl tcp,self", "ucx"),
    ("", "--tune tcp.tune", "ucx"),
    ("OMPI_MCA_btl=tcp,self", "--mca btl vader", "shm"),
    ("OMPI_MCA_btl=tcp,self OMPI_MCA_pml=ucx", "", "shm"),
    ("OMPI_MCA_btl=tcp,self", "--mca mca_base_foreign_variables 0", "shm"),
])
def test_open_mpis_variable_chooses_the_btl(weft: Weft, env: str, options: str, used: str) -> None:
    weft.write("tcp.tune", "-x OMPI_MCA_btl=tcp,self\n")
    assert btls_used(meet(weft, "--explain", *options.split(), env=env)) == {used}


def test_even_a_parameter_file_outranks_a_foreign_variable(weft: Weft) -> None:
    env = "OMPI_MCA_btl=self,sm"
    assert parameter(weft, "btl", env=env) == ("self,sm", "environment (OMPI_MCA_btl)")
    file = weft.write(".weft/mca-params.conf", "btl = shm\n")
    line = f"btl = shm, from file ({file}:1); outranks 'self,sm' from environment (OMPI_MCA_btl)\n"
    assert meet(weft, "--explain", env=env).stderr.count(line) == 1


@needs_ucx
@pytest.mark.parametrize("env, options, words", [
    ("OMPI_MCA_btl=self,vader", "", ""),
    ("OMPI_MCA_btl=self,vadr", "", "ignoring 'vadr' in OMPI_MCA_btl"),
    ("OMPI_MCA_btl=vader,^tcp", "", "both includes and excludes"),
    ("", "--mca btl openib,self,vader", "uses ucx where the rest cannot serve"),
])
def test_a_list_for_another_library_leaves_a_way_between_nodes(
        weft: Weft, env: str, options: str, words: str) -> None:
    errors = meet(weft, *NODES, *options.split(), env=env, ranks=4).stderr
    assert len(errors.splitlines()) == (1 if words else 0) and words in errors


@needs_ucx
def test_a_list_with_an_rdma_component_is_not_held_to_tcp(weft: Weft) -> None:
    assert "transports 'tcp'" in meet(weft, "--explain", "--mca", "btl", "tcp,self").stderr
    assert "transports '^sm" in meet(weft, "--explain", "--mca", "btl", "openib,tcp,self").stderr


@needs_ucx
def test_the_variable_does_not_hold_a_site_without_an_interface_to_tcp(weft: Weft) -> None:
    errors = meet(weft, "--explain", env="OMPI_MCA_btl=tcp,self UCX_NET_DEVICES=absent0:1").stderr
    assert errors.count("ignoring 'tcp' in OMPI_MCA_btl") == 1 and "transports '^sm" in errors


@pytest.mark.parametrize("name, listed, ending", [
    ("btl", "openib,self,vadr", "did you mean 'vader'?"),
    ("btl", "opneib,self,vader", ", self"),
    ("btl", "openib", ", self"),
    ("pml", "obl", "did you mean 'ob1'?"),
])
def test_a_mistyped_or_lone_absent_component_is_an_error(
        weft: Weft, name: str, listed: str, ending: str) -> None:
    result = weft.mpirun("-n", 1, "--mca", name, listed, "true")
    assert result.returncode == 2 and result.stderr.endswith(ending + "\n")


@needs_ucx
@pytest.mark.parametrize("variable, name", [
    ("OMPI_MCA_btl_tcp_if_include", "btl_ucx_tcp_interfaces"),
    ("HYDRA_IFACE", "btl_ucx_tcp_interfaces"),
    ("I_MPI_HYDRA_IFACE", "btl_ucx_tcp_interfaces"),
    ("MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE", "btl_ucx_tcp_interfaces"),
    ("OMPI_MCA_btl_tcp_if_exclude", "btl_ucx_excluded_tcp_interfaces"),
    ("MV2_IBA_HCA", "btl_ucx_devices"),
    ("MVP_IBA_HCA", "btl_ucx_devices"),
])
def test_a_variable_for_devices_sets_the_parameter(weft: Weft, variable: str, name: str) -> None:
    assert parameter(weft, name, env=f"{variable}=x0") == ("x0", f"environment ({variable})")


@needs_ucx
@pytest.mark.parametrize("env", ["OMPI_MCA_btl_tcp_if_include=lo", "MV2_IBA_HCA=absent0:lo"])
def test_a_variable_for_devices_reaches_ucx(weft: Weft, env: str) -> None:
    errors = meet(weft, *NODES, "--explain", env=env + " UCX_NET_DEVICES=absent0").stderr
    assert "devices 'lo'" in errors and "ignoring" not in errors


@needs_ucx
@pytest.mark.parametrize("env", [
    "MV2_IBA_HCA=absent0", "HYDRA_IFACE=absent0", "OMPI_MCA_btl_tcp_if_include=10.0.0.0/99",
    "OMPI_MCA_btl_tcp_if_exclude=lo"])
def test_a_variable_that_leaves_no_device_is_named_once(weft: Weft, env: str) -> None:
    name, value = env.split("=")
    assert re.fullmatch(f"weft: rank 0: ignoring {name} = '{value}' .* --mca btl_ucx_\\w+ LIST'\n",
                        meet(weft, *NODES, env=env, ranks=3).stderr)


@needs_ucx
def test_any_list_of_wefts_sets_the_variables_for_devices_aside(weft: Weft) -> None:
    result = meet(weft, *NODES, "--mca", "btl_ucx_devices", "lo", env="HYDRA_IFACE=absent0")
    assert result.stderr == ""


NAMED = {
    "MV2_USE_SHARED_MEM=0": "--mca btl ucx",
    "MPIR_CVAR_NOLOCAL=1": "--mca btl ucx",
    "I_MPI_FABRICS=ofi": "--mca btl ucx",
    "I_MPI_OFI_PROVIDER=psm2": "--mca btl_ucx_devices LIST",
    "OMPI_MCA_pml=cm": "--mca btl_ucx_devices LIST",
    "OMPI_MCA_mtl=psm2": "--mca btl_ucx_devices LIST",
    "OMPI_MCA_btl_openib_if_include=mlx5_0:1": "--mca btl_ucx_devices mlx5_0:1",
}


@needs_ucx
@pytest.mark.parametrize("launch", ["mpirun", "script", "alone"])
def test_what_does_not_carry_over_is_named_once_with_its_form(weft: Weft, launch: str) -> None:
    mpirun = [weft.tool("mpirun"), "-n", "12"]
    before = {"mpirun": ["env", *NAMED, *mpirun], "script": [*mpirun, "env", *NAMED],
              "alone": ["env", *NAMED]}[launch]
    result = weft.run(*before, weft.program("one_barrier"))
    said = re.findall(r"ignoring (\w+) = '(.*)' \(environment\); Weft's form is 'mpirun (.*)'",
                      result.stderr)
    assert {f"{name}={value}": form for name, value, form in said} == NAMED
    assert (result.returncode, len(result.stderr.splitlines())) == (0, len(NAMED))


def test_harmless_settings_run_without_a_word(weft: Weft) -> None:
    """Among them are those of conda's activation scripts, of Slurm and of Debian's file."""
    env = """OMPI_ALLOW_RUN_AS_ROOT=1 I_MPI_ROOT=/opt/intel I_MPI_FABRICS=shm:ofi I_MPI_PIN=1
        OMPI_MCA_plm_ssh_agent=false OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=true
        OMPI_MCA_btl_base_warn_component_unused=false OMPI_MCA_rmaps_base_oversubscribe=1
        PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe HYDRA_BOOTSTRAP=slurm
        OMPI_MCA_plm_slurm_args=--external-launcher I_MPI_HYDRA_BOOTSTRAP=slurm
        OMPI_MCA_mtl=^ofi OMPI_MCA_btl=^uct,openib,ofi OMPI_MCA_osc=^ucx,pt2pt I_MPI_PERHOST=
        MV2_SMP_EAGERSIZE=1k MV2_IBA_EAGER_THRESHOLD=1k MPIR_CVAR_ASYNC_PROGRESS=1
        OMPI_MCA_coll=hcoll OMPI_MCA_btl_vader_eager_limit=x"""
    options = "--mca opal_warn_on_missing_libcuda 0 --mca coll_hcoll_enable 0 --mca mtl ^psm2"
    assert meet(weft, *options.split(), env=env).stderr == ""
    assert parameter(weft, "btl_shm_eager_limit", env=env) == (-1, "default")


SHOW = ("sh", "-c", 'echo "$A|$B|$C"')


@pytest.mark.parametrize("env, options", [
    ("", "--mca mca_base_env_list A=1,2;B;C=x=y"),
    ("OMPI_MCA_mca_base_env_list=A=1,2;C=lost", "-x C=x=y"),
    ("OMPI_MCA_mca_base_env_list=A=1,2+C=x=y OMPI_MCA_mca_base_env_list_delimiter=+", ""),
])
def test_a_list_of_variables_reaches_the_ranks(weft: Weft, env: str, options: str) -> None:
    result = weft.mpirun("-n", 1, *options.split(), *SHOW, env=variables(env + " B=own"))
    assert (result.stdout, result.stderr) == ("1,2|own|x=y\n", "")


def test_a_list_of_variables_that_cannot_be_set_is_named(weft: Weft) -> None:
    env = "OMPI_MCA_mca_base_env_list=A=1;UNSET"
    assert re.fullmatch("weft: ignoring 'UNSET' in OMPI.*\n", meet(weft, env=env).stderr)
    alone = weft.run(weft.program("one_barrier"), env=variables(env))
    assert alone.returncode == 0 and alone.stderr.endswith("is 'mpirun -x NAME=VALUE'\n")


def test_only_a_close_name_is_suggested(weft: Weft) -> None:
    endings = {
        "btl_shm_eagr_limit": "did you mean 'btl_shm_eager_limit'?",
        "btl_vader_single_copy_mechanism": "did you mean 'btl_shm_single_copy'?",
        "coll_tuned_use_dynamic_rules": "lists the real ones",
        "mpi_leave_pinned": "lists the real ones",
        "pml_ucx_priority": "lists the real ones",
        "btl_uct_priority": "Weft lacks Open MPI's btl uct",
        "foo": "lists the real ones",
        "plm": "Weft has none like it",
        "mtl_base_verbose": "Weft has none like it",
        "plm_rsh_agent": "'mpirun --prtemca plm_ssh_agent 1'",
    }
    options = [word for name in endings for word in ("--mca", name, 1)]
    lines = weft.mpirun("-n", 1, *options, "true").stderr.splitlines()
    for line, (name, ending) in zip(lines, endings.items(), strict=True):
        assert name in line and line.endswith(ending)


@pytest.mark.parametrize("options, ending", [
    ("--hostfiel x", "did you mean '--hostfile'?"),
    ("--frobnicate", "'mpirun --help' lists them"),
    ("--mca runtime_deadlock wran", "did you mean 'warn'?"),
    ("--mca runtime_deadlock never", "abort, warn, off"),
])
def test_only_a_close_option_or_value_is_suggested(weft: Weft, options: str, ending: str) -> None:
    result = weft.mpirun(*options.split(), "true")
    assert result.returncode == 2 and result.stderr.endswith(ending + "\n")
