"""Runs the mixed test for some seeds. A seed gives the job as well as its script."""

import argparse
import os
import random
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

K = 1024

# Half of the jobs change each of these, to one of the values. The sizes among them are limits, and
# the script draws lengths next to those.
SIZES = {
    "btl_shm_eager_limit": [0, 40, 1000, 1 * K, 4 * K, 32 * K],
    "btl_shm_fragment_size": [256, 1000, 4 * K, 12345, 64 * K],
    "btl_shm_ring_size": [4 * K, 16 * K, 64 * K, 1024 * K],
    "btl_shm_shared_copy_size": [256, 4 * K, 128 * K],
    "p2p_eager_credit": [0, 1000, 20 * K, 300 * K],
    "p2p_single_copy_run": [1, 64, 64 * K],
    "osc_rdma_message_limit": [0, 64, 64 * K],
    "coll_hierarchy_segment_size": [500, 4 * K, 20 * K],
    "coll_shm_piece_size": [4 * K, 20 * K],
    "io_posix_window": [500, 16 * K],
    "io_posix_small_piece": [0, 256],
    "io_posix_overlap": [1, 4 * K],
    "mpi_file_stage": [1, 1000],
}
DEFAULT_LIMITS = [40, 1 * K, 4 * K, 8 * K, 16 * K, 32 * K, 63 * K, 64 * K, 256 * K]
THRESHOLDS = [
    *(f"coll_basic_{kind}_threshold" for kind in (
        "broadcast", "gather", "scatter", "allgather", "alltoall", "reduce", "allreduce",
        "reduce_scatter", "scan")),
    *(f"coll_hierarchy_{kind}_limit" for kind in ("gather", "allgather", "alltoall")),
    *(f"coll_shm_{name}" for name in (
        "slice_threshold", "pair_limit", "pair_reduce_limit", "alltoall_limit")),
]
OTHERS = {
    "btl_shm_single_copy": [0, 1],
    "btl_shm_copy": ["cached", "streaming", "single"],
    "coll_basic_few_ranks": [1, 3, 64],
    "coll_basic_window": [1, 3],
    "coll_basic_two_levels": [0, 1],
    "coll_hierarchy_few_ranks": [0, 64],
    "coll_shm_stores": ["cached", "streaming"],
    "coll_shm_warm_up": [0, 0, 3],
    "coll_shm_tree": ["always"],
    "coll_shm_tree_fan": [2, 3],
    "coll_shm_max_communicators": [1, 256],
    "io_posix_aggregators": [1, 3],
    "osc": ["rdma"],
    "osc_rdma_direct": [0, 1],
    "runtime_spin_time": [0, 50],
}
# How a process starts and ends MPI, in the letters that main.cpp explains.
LIVES = ["ipf"] * 6 + ["spe", "spe", "ispef", "sipef", "isfpe", "seipf", "ifspe", "sespe"]


@dataclass
class Job:
    ranks: int
    parameters: dict[str, object]
    arguments: list[object]


def draw_job(seed: int, with_ucx: bool) -> Job:
    chance = random.Random(seed)
    ranks = chance.randint(*chance.choice([(2, 4), (2, 8), (5, 13), (9, 13), (14, 33)]))
    threads = chance.choice([1, 1, 2, 3] if ranks < 14 else [1, 1, 1, 2])
    life = chance.choice(LIVES)
    parameters: dict[str, object] = {}
    limits = list(DEFAULT_LIMITS)

    if chance.random() < 0.8:
        for name, sizes in (SIZES | dict.fromkeys(THRESHOLDS, [0, 100, 3000, 1024 * K])).items():
            if chance.random() < 0.5:
                parameters[name] = size = chance.choice(sizes)
                limits += [size] if name in SIZES else []
        for name, values in OTHERS.items():
            if chance.random() < 0.5:
                parameters[name] = chance.choice(values)
        # With fewer large rings than peers, the two directions between some ranks differ.
        parameters["btl_shm_large_rings"] = chance.randint(0, 1 + ranks // 2)
    if chance.random() < 0.1:
        parameters["mpi_check"] = 1

    network = chance.choice([{"btl": "ucx"}, {"runtime_virtual_nodes": chance.randint(2, 4)},
                             {"runtime_virtual_nodes": 2}])
    eager_limit = chance.choice([0, 1, 1 * K, 16 * K])
    access = chance.choice(["auto", "always"])
    if chance.random() < 0.35 and with_ucx:
        parameters |= network | {"btl_ucx_eager_limit": eager_limit,
                                 "btl_ucx_remote_access": access, "btl_ucx_rendezvous": access}
    return Job(ranks, parameters, [seed, threads, life, *sorted(set(limits))])


def passes(seed: int, options: argparse.Namespace) -> bool:
    job = draw_job(seed, not options.without_ucx)
    settings = [word for pair in job.parameters.items() for word in ("--mca", *pair)]
    command = [str(word) for word in (
        "env", "UCX_NET_DEVICES=lo", "WEFT_MCA_mca_base_param_files=none",
        options.mpirun.absolute(), "--timeout", options.timeout, "-n", job.ranks, *settings,
        options.program.absolute(), *job.arguments)]
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True,
                                text=True, timeout=options.timeout + 30, check=False)
        left = os.listdir(folder)
    if (result.returncode, result.stdout, result.stderr, left) == (0, "played\n", "", []):
        return True
    print(f"FAILED: seed {seed}, with status {result.returncode} and {len(left)} files left",
          result.stdout + result.stderr + "To repeat it, in an empty folder:", shlex.join(command),
          sep="\n", flush=True)
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mpirun", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("last", type=int, help="the last seed")
    parser.add_argument("--timeout", type=int, default=60, help="the seconds that a job may take")
    parser.add_argument("--without-ucx", action="store_true", help="keep every job on one node")
    options = parser.parse_args()
    seeds = range(options.first, options.last + 1)
    failed = [seed for seed in seeds if not passes(seed, options)]
    print(f"{len(seeds) - len(failed)} of {len(seeds)} seeds passed; failed: {failed}")
    return 1 if failed or not seeds else 0


if __name__ == "__main__":
    sys.exit(main())
