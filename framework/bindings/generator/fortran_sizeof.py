"""MPI_SIZEOF for mpif.h, which must stay Fortran 90: a subroutine for each type and rank."""

from __future__ import annotations

from .fortran import Definition

RANKS = range(8)
# Each type's keyword and kind, and the bytes of one element.
TYPES = [*(("INTEGER", kind, kind) for kind in (1, 2, 4, 8, 16)),
         *(("REAL", kind, kind) for kind in (4, 8, 16)),
         *(("COMPLEX", kind, 2 * kind) for kind in (4, 8, 16)), ("LOGICAL", 4, 4)]


def specific_name(keyword: str, kind: int, rank: int) -> str:
    return f"MPI_SIZEOF_{keyword}{kind}_{rank}"


def kind_of_results(keyword: str, kind: int) -> str:
    """A flag such as -freal-4-real-8 makes two kinds one, and so their subroutines ambiguous.

    That of the kind which is gone then gets results of an odd kind, and matches no call.
    """
    if keyword not in ("REAL", "COMPLEX") or kind == 16:
        return "4"
    return f"4-{2 if kind == 4 else 3}*MIN(1,ABS(KIND(0.0_{kind})-{kind}))"


def interfaces() -> list[str]:
    lines = []
    for prefix in ("", "P"):
        lines.append(f"INTERFACE {prefix}MPI_SIZEOF")
        for keyword, kind, _ in TYPES:
            for rank in RANKS:
                shape = f"({'1,' * (rank - 1)}*)" if rank else ""
                lines += [f"SUBROUTINE {prefix}{specific_name(keyword, kind, rank)}(X,SIZE,IERROR)",
                          f"{keyword}({kind}) X{shape}",
                          f"INTEGER({kind_of_results(keyword, kind)}) SIZE,IERROR",
                          "END SUBROUTINE"]
        lines.append("END INTERFACE")
    return [f"      {line}" for line in lines]


def answers() -> dict[str, int]:
    return {specific_name(keyword, kind, rank).removeprefix("MPI_SIZEOF_"): size
            for keyword, kind, size in TYPES for rank in RANKS}


def definition(size: int) -> Definition:
    return Definition("void", ("const void*", "int* size", "int* ierror"),
                      (f"*size = {size};", "give(ierror, MPI_SUCCESS);"))
