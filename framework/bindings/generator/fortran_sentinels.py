"""MPI_IN_PLACE and its like, which in Fortran are variables. See fortran/sentinels.cpp."""

from __future__ import annotations

from .fortran_families import Family

SENTINELS = ("BOTTOM", "IN_PLACE", "BUFFER_AUTOMATIC", "STATUS_IGNORE", "STATUSES_IGNORE",
             "ERRCODES_IGNORE", "UNWEIGHTED", "WEIGHTS_EMPTY", "ARGV_NULL", "ARGVS_NULL")


def size_of(sentinels: tuple[str, ...], family: Family) -> int:
    return sum(4 * family.status_size if name.startswith("STATUS") else
               1 if name.startswith("ARGV") else 4 for name in sentinels)


def addresses(sentinel: str, family: Family) -> list[str]:
    """The first is the one for mpif.h, and the last the one for mpi_f08."""
    found = []
    for block, members in family.blocks.items():
        if sentinel in members:
            offset = size_of(members[:members.index(sentinel)], family)
            found += [f"{block} + {offset}", f"own_{block} + {offset}"]
    return found + [name for name, meant in family.variables.items() if meant == sentinel]


def header(family: Family) -> list[str]:
    lines = ['extern "C" {']
    for block, members in family.blocks.items():
        size = size_of(members, family)
        lines += [f'[[gnu::visibility("default")]] extern char {block}[{size}];',
                  f'[[gnu::visibility("hidden")]] extern char own_{block}[{size}];']
    lines += [f'[[gnu::visibility("default")]] extern char {name}[{size_of((meant,), family)}];'
              for name, meant in family.variables.items()]
    lines += ["}", "namespace weft::fortran::sentinel {"]
    for sentinel in SENTINELS:
        name, places = sentinel.lower(), addresses(sentinel, family)
        tests = " || ".join(f"address == {place}" for place in places) or "false"
        lines.append(
            f"inline bool is_{name}([[maybe_unused]] const void* address) {{ return {tests}; }}")
        if places:
            f08 = places[-1] if sentinel in family.variables.values() else places[0]
            lines += [f"inline void* {name}() {{ return {places[0]}; }}",
                      f"inline void* f08_{name}() {{ return {f08}; }}"]
    return [*lines, "}"]


def definitions(family: Family) -> list[str]:
    lines = [f"alignas(8) decltype({name}) {name};" for name in family.variables]
    for block in family.blocks:
        lines += [f'[[gnu::section(".data")]] alignas(32) decltype({block}) {block};',
                  f'[[gnu::alias("{block}")]] extern decltype({block}) own_{block};']
    return lines
