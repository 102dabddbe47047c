"""Other libraries' settings that place ranks count as weak options of mpirun, or are named once."""

import os
import re
from typing import Any

import pytest
from conftest import SOURCE, Result, Weft

CPUS = sorted(os.sched_getaffinity(0))[:2]
needs_two_cpus = pytest.mark.skipif(CPUS != [0, 1], reason="CPUs 0 and 1 are not both usable")
WHERE = ("sh", "-c", "echo $PMIX_RANK $(grep Cpus_allowed_list /proc/self/status | cut -f2)")


def variables(words: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in words.split())


def run(weft: Weft, env: str, options: str, *program: Any) -> Result:
    result = weft.run("taskset", "-c", ",".join(map(str, CPUS)), weft.tool("mpirun"),
                      *options.split(), *(program or WHERE), env=variables(env))
    assert result.returncode == 0, result.stderr
    return result


def cpus_of(result: Result) -> str:
    return " ".join(line.split()[1] for line in sorted(result.stdout.splitlines()))


def documented(heading: str) -> list[tuple[str, str]]:
    """Each setting in that table of the manual, with its form."""
    text = (SOURCE / "docs" / "migrating.md").read_text()
    rows = text.partition(f"| {heading} |")[2].partition("\n\n")[0].splitlines()[2:]
    cells = [re.findall("`(.*?)`", row) for row in rows]
    assert len(cells) > 5
    return [(setting, row[-1]) for row in cells for setting in row[:-1]]


def as_variable(setting: str) -> str:
    return setting if setting[0].isupper() else "OMPI_MCA_" + setting


@needs_two_cpus
@pytest.mark.parametrize("setting, form", documented("followed"))
def test_what_the_manual_says_is_followed_acts_as_its_form(
        weft: Weft, setting: str, form: str) -> None:
    weft.write("hosts", "localhost slots=3\n")
    weft.write("ranks", "rank 0=localhost slot=0\n")
    result = run(weft, as_variable(setting), "--explain")
    name, value = as_variable(setting).split("=", 1)
    if form.startswith("--mca"):
        _, parameter, value = form.split()
        if "ucx" in parameter and not (weft.prefix / "lib/weft/mca_btl_ucx.so").exists():
            pytest.skip("built without UCX")
        assert f"{parameter} = {value}, from environment ({name})\n" in result.stderr
    else:
        assert f"{name} = '{value}' (environment) counts as {form}\n" in result.stderr
        assert cpus_of(result) == cpus_of(run(weft, "", form))


@pytest.mark.parametrize("setting, form", documented("named"))
def test_what_the_manual_says_is_named_gets_one_line(weft: Weft, setting: str, form: str) -> None:
    if "ucx" in form and not (weft.prefix / "lib/weft/mca_btl_ucx.so").exists():
        pytest.skip("built without UCX")
    name, value = as_variable(setting).split("=", 1)
    assert run(weft, as_variable(setting), "-n 2", "true").stderr == (
        f"weft: ignoring {name} = '{value}' (environment); Weft's form is 'mpirun {form}'\n")


@needs_two_cpus
@pytest.mark.parametrize("env, options, cpus", [
    ("MVP_CPU_MAPPING=1:0", "", "1 0"),
    ("MV2_CPU_MAPPING=0-1:1", "", "0-1 1"),
    ("I_MPI_PIN_PROCESSOR_LIST=0-1", "", "0 1"),
    ("", "-genv I_MPI_PIN_PROCESSOR_LIST 1,0", "1 0"),
    ("", "-env I_MPI_PIN_PROCESSOR_LIST 1,0", "1 0"),
    ("", "MV2_ENABLE_AFFINITY=0", "0-1 0-1"),
    ("", "--mca hwloc_base_binding_policy none", "0-1 0-1"),
    ("", "--prtemca hwloc_default_binding_policy none", "0-1 0-1"),
    ("PRTE_MCA_hwloc_default_binding_policy=none", "", "0-1 0-1"),
    ("", "--tune job.tune", "1 0"),
    ("", "--mca mca_base_param_files job.conf", "1 1"),
    # Each of these loses to something.
    ("I_MPI_PIN=0", "--bind-to user:1,0", "1 0"),
    ("MV2_ENABLE_AFFINITY=0", "--map-by ppr:1:hwthread", "0 1"),
    ("I_MPI_PIN=off I_MPI_PIN_PROCESSOR_LIST=1,0 I_MPI_PIN_ORDER=scatter", "", "0-1 0-1"),
    ("I_MPI_PIN_DOMAIN=node I_MPI_PIN_PROCESSOR_LIST=1,0", "", "0-1 0-1"),
    ("MV2_CPU_MAPPING=1:0", "--mca hwloc_base_binding_policy none", "0-1 0-1"),
    ("MV2_CPU_MAPPING=1:0", "--cpu-list 1", "1 1"),
    ("I_MPI_PIN_DOMAIN=omp", "--bind-to none", "0-1 0-1"),
    ("OMPI_MCA_hwloc_base_cpu_list=1", "--bind-to none --mca mca_base_foreign_variables 0",
     "0-1 0-1"),
])
def test_ranks_get_the_cpus_of_the_strongest_setting(
        weft: Weft, env: str, options: str, cpus: str) -> None:
    weft.write("job.tune", "-x MV2_CPU_MAPPING=1:0\n")
    weft.write("job.conf", "hwloc_base_cpu_list = 1\n")
    result = run(weft, env, "-n 2 " + options)
    assert (cpus_of(result), result.stderr) == (cpus, "")


@pytest.mark.parametrize("setting, reason", [
    ("I_MPI_PIN_PROCESSOR_LIST=0,1", "room for 2"),
    ("MV2_CPU_MAPPING=8000", "8000"),
    ("MV2_CPU_MAPPING=1-0:x", "'1-0'"),
    ("I_MPI_PERHOST=many", "whole number"),
    ("HYDRA_HOST_FILE=gone", "cannot read gone"),
    ("HYDRA_HOST_FILE=far", "is another machine"),
    ("OMPI_MCA_hwloc_base_binding_policy=core", "12"),
    ("OMPI_MCA_rmaps_base_mapping_policy=dist", "does not know 'dist'"),
    ("OMPI_MCA_rmaps_base_no_oversubscribe=1", "do not fit"),
])
def test_what_cannot_be_met_is_named_once_and_the_job_runs(
        weft: Weft, setting: str, reason: str) -> None:
    weft.write("far", "elsewhere.invalid\n")
    result = run(weft, setting, "-n 12 --mca runtime_launcher local", weft.program("one_barrier"))
    assert len(result.stdout.splitlines()) == 12
    [line] = result.stderr.splitlines()
    name, value = setting.split("=")
    assert reason in line.removeprefix(f"weft: ignoring {name} = '{value}' (environment): ")
    assert line.startswith(f"weft: ignoring {name}") and "Weft's form is 'mpirun --" in line


def test_a_report_names_the_setting_that_unbinds(weft: Weft) -> None:
    assert run(weft, "I_MPI_PIN=0", "-n 2 --report-bindings", "true").stderr == (
        "weft: ranks are not bound: I_MPI_PIN = '0' (environment) counts as --bind-to none\n")


def test_a_wrong_command_is_not_blamed_on_a_setting(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, "--cpu-list", 8000, "true", env={"I_MPI_PIN": "0"})
    assert result.returncode == 2 and "8000" in result.stderr and "I_MPI" not in result.stderr


def test_a_setting_of_one_program_among_several_is_named_once(weft: Weft) -> None:
    program = weft.program("one_barrier")
    result = run(weft, "", "-n 2 -env MV2_CPU_MAPPING 0:0", program, ":", "-n", 1, program)
    assert re.fullmatch("weft: ignoring MV2_CPU_MAPPING .* all placed in one way.*\n",
                        result.stderr)


@needs_two_cpus
def test_an_mpirun_in_a_rank_leaves_what_placed_that_rank(weft: Weft) -> None:
    result = run(weft, "MV2_CPU_MAPPING=1:0", "-n 2", weft.tool("mpirun"), "-n", 1, *WHERE)
    assert (cpus_of(result), result.stderr) == ("0 1", "")


@pytest.mark.parametrize("env, named", [
    ("MV2_CPU_MAPPING=0:1", True),
    ("MV2_CPU_MAPPING=0:1 MV2_ENABLE_AFFINITY=0", False),
    ("HYDRA_BINDING=core OMPI_MCA_rmaps_base_mapping_policy=node I_MPI_PERHOST=1", False),
])
def test_ranks_name_only_what_their_library_would_have_bound_by(
        weft: Weft, env: str, named: bool) -> None:
    unseen = ("env", *env.split(), weft.program("one_barrier"))
    for result in (run(weft, "", "-n 3", *unseen), weft.run(*unseen)):
        assert (result.returncode, len(result.stderr.splitlines())) == (0, named)
        assert ("--bind-to user:0,1" in result.stderr) == named


def test_weft_info_shows_what_a_setting_stands_for(weft: Weft) -> None:
    env = {"I_MPI_PIN": "0"}
    assert "I_MPI_PIN = '0' (environment) stands for mpirun --bind-to none\n" in weft.info(
        env=env).stdout
    assert "placement:I_MPI_PIN:applied:true\n" in weft.info("--parsable", env=env).stdout
