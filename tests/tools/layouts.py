"""What large_job/coll_surveyor.c must print, worked out from the node of each rank."""

from collections import Counter
from collections.abc import Hashable, Sequence

from conftest import BUILD

LARGE_JOB = BUILD / "tests" / "tools" / "large_job"
SURVEYOR = ("--mca", "mca_base_component_path", LARGE_JOB / "surveyor")


def survey(nodes: Sequence[Hashable], rank: int) -> str:
    """`nodes` names the node of each rank of a communicator."""
    sizes = Counter(nodes)
    numbers = {node: number for number, node in enumerate(sizes)}
    seen: Counter[Hashable] = Counter()
    checksum = 0
    for each, node in enumerate(nodes):
        checksum += (each + 1) * (numbers[node] * 1000003 + seen[node] * 1009 + sizes[node])
        seen[node] += 1
    consecutive = sum(one != other for one, other in zip(nodes, nodes[1:])) == len(sizes) - 1
    has_levels = 1 < len(sizes) < len(nodes)
    leads = has_levels and nodes.index(nodes[rank]) == rank
    return (f"survey rank {rank} of {len(nodes)}, nodes {len(sizes)}, "
            f"consecutive {consecutive:d}, "
            f"levels {sizes[nodes[rank]] if has_levels else 0} {len(sizes) if leads else 0}, "
            f"sum {checksum % 2**64}")
