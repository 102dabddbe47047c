"""Launchers that speak no PMIx. Hydra is the real one; the rest are only their variables."""

import shutil

import pytest
from conftest import Result, Weft

HYDRA = ("mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo")
needs_hydra = pytest.mark.skipif(shutil.which(HYDRA[0]) is None, reason="MPICH is not installed")

SEVERAL_TASKS = {
    "FLUX_JOB_SIZE=4 FLUX_TASK_RANK=0 PMI_SIZE=4 PMI_RANK=0": "flux run -o pmi=pmix",
    "FLUX_JOB_SIZE=2 FLUX_TASK_RANK=1": "flux run -o pmi=pmix",
    "PALS_RANKID=0 PALS_LOCAL_SIZE=2": "mpiexec --pmi=pmix",
    "PALS_RANKID=1 PALS_LOCAL_SIZE=1": "mpiexec --pmi=pmix",
    "PALS_RANKID=0 PALS_LOCAL_SIZE=1 PMI_SIZE=2": "mpiexec --pmi=pmix",
    "PALS_RANKID=1 ALPS_APP_PE=1": "mpiexec --pmi=pmix",
    "ALPS_APP_PE=3": "aprun started",
    "JSM_NAMESPACE_SIZE=6 JSM_NAMESPACE_RANK=0": "jsrun's PMIX_ variables",
    "MV2_COMM_WORLD_SIZE=2": "mpirun_rsh",
    "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=2": "srun --mpi=pmix",
    "SLURM_STEP_NUM_TASKS=4 PMI_SIZE=4 PMI_FD=6": "srun --mpi=pmix",
    "PMI_SIZE=2 PMI_RANK=0 PMI_FD=6": "a launcher that speaks PMI",
    "PMI_RANK=5": "a launcher that speaks PMI",
}

# One line for each family: rank, size, local rank and local size.
SHOW_PLACES = "echo $PMI_RANK $PMI_SIZE $MPI_LOCALRANKID $MPI_LOCALNRANKS; " + "; ".join(
    f"echo ${start}_RANK ${start}_SIZE ${start}_LOCAL_RANK ${start}_LOCAL_SIZE"
    for start in ("OMPI_COMM_WORLD", "MV2_COMM_WORLD", "MVP_COMM_WORLD"))


def place(weft: Weft, variables: str, *launcher: str | int) -> Result:
    return weft.run("env", *variables.split(), *launcher, weft.program("steps"), "init", "place",
                    "finalize")


@pytest.mark.parametrize("variables", SEVERAL_TASKS)
def test_one_of_several_tasks_gets_its_launchers_advice(weft: Weft, variables: str) -> None:
    result = place(weft, variables)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert SEVERAL_TASKS[variables] in result.stderr


@pytest.mark.parametrize("variables", [
    "FLUX_URI=local:///absent FLUX_ENCLOSING_ID=f2",
    "FLUX_JOB_SIZE=1 FLUX_TASK_RANK=0 PMI_SIZE=1 PMI_RANK=0 PMI_FD=6",
    "PALS_RANKID=0 PALS_LOCAL_SIZE=1 PMI_SIZE=1 PMI_RANK=0",
    "PALS_PMI=pmix PBS_NODEFILE=absent PBS_NP=64",
    "ALPS_APP_PE=0",
    "JSM_NAMESPACE_SIZE=1 LSB_HOSTS=a",
    "SLURM_JOB_ID=7 SLURM_NTASKS=64 SLURM_PROCID=0",
    "SLURM_STEP_NUM_TASKS=1",
])
def test_a_batch_script_or_a_lone_task_is_a_job_of_one(weft: Weft, variables: str) -> None:
    result = place(weft, variables)
    assert (result.returncode, result.stdout[:11]) == (0, "rank 0 of 1"), result.stderr


def test_with_pmix_the_same_variables_are_no_obstacle(weft: Weft) -> None:
    result = weft.mpirun("-n", 3, "env", "-u", "MPI_LOCALNRANKS", *" ".join(SEVERAL_TASKS).split(),
                         weft.program("tour"))
    assert (result.stdout, result.returncode) == ("ranks 3, nodes 1, programs 1\n", 0)


def test_ranks_get_every_familys_variables_whatever_mpirun_inherited(weft: Weft) -> None:
    script = f"{SHOW_PLACES}; echo $OMPI_COMM_WORLD_NODE_RANK $OMPI_UNIVERSE_SIZE"
    result = weft.mpirun("-n", 2, "-usize", 7, "sh", "-c", script, env={"PMI_RANK": 9})
    assert sorted(result.stdout.splitlines()) == sorted(["0 2 0 2", "1 2 1 2"] * 4 + ["0 7", "1 7"])


@pytest.mark.parametrize("dropped", ["PMIX_*", "PMI*"])
def test_mpiruns_own_variables_are_no_sign_of_another_launcher(weft: Weft, dropped: str) -> None:
    script = f"unset ${{!{dropped}}}; exec {weft.program('steps')} init place finalize"
    result = weft.mpirun("-n", 2, "bash", "-c", script)
    assert [line[:11] for line in result.stdout.splitlines()] == ["rank 0 of 1"] * 2, result.stderr


@needs_hydra
@pytest.mark.parametrize("options", ["", "-pmi-port"])
def test_hydra_is_refused(weft: Weft, options: str) -> None:
    result = place(weft, "", *HYDRA, *options.split(), "-n", 2)
    assert result.returncode != 0 and "of 1" not in result.stdout
    assert "Hydra" in result.stderr and "start it with Weft's mpirun" in result.stderr


@needs_hydra
@pytest.mark.parametrize("abi", ["any", "none"])
def test_hydra_is_refused_when_its_proxy_was_started_with_pmix(weft: Weft, abi: str) -> None:
    result = place(weft, "", str(weft.tool("mpirun")), "--abi", abi, "-n", 1, *HYDRA, "-n", 3)
    assert result.returncode != 0 and "of 1" not in result.stdout
    assert "Hydra" in result.stderr


@needs_hydra
def test_hydra_may_start_one_task_whatever_started_its_proxies(weft: Weft) -> None:
    assert place(weft, "SLURM_STEP_NUM_TASKS=4", *HYDRA, "-n", 1).stdout[:11] == "rank 0 of 1"


@needs_hydra
def test_hydras_tasks_may_run_mpirun(weft: Weft) -> None:
    result = weft.run(*HYDRA, "-n", 2, weft.tool("mpirun"), "-n", 3, weft.program("tour"))
    assert (result.stdout, result.returncode) == ("ranks 3, nodes 1, programs 1\n" * 2, 0)
