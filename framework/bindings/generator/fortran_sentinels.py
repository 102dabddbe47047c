"""MPI_IN_PLACE and its like, which in Fortran are variables. See fortran/sentinels.cpp."""

from __future__ import annotations

from .fortran_families import Family

SENTINELS = ("BOTTOM", "IN_PLACE", "BUFFER_AUTOMATIC", "STATUS_IGNORE", "STATUSES_IGNORE",
             "ERRCODES_IGNORE", "UNWEIGHTED", "WEIGHTS_EMPTY", "ARGV_NULL", "ARGVS_NULL")


def size_of(sentinels: tuple[str, ...], family: Family) -> int:
    return sum(4 * family.status_size if name.startswith("STATUS") else
               1 if name.startswith("ARGV") else 4 for name in sentinels)


def addresses(sentinel: str, family: Family) -> list[str]:
    """The first is the one that mpif.h has."""
    own, bound = [], []
    for block, members in family.blocks.items():
        if sentinel in members:
            offset = size_of(members[:members.index(sentinel)], family)
            bound, own = [f"{block} + {offset}"], [f"own_{block} + {offset}"]
    return bound + own + [name for name, meant in family.variables.items() if meant == sentinel]


def header(family: Family, no_conversion: list[str]) -> list[str]:
    """Each sentinel's addresses are a table, so that a comparison takes one instruction."""
    sizes = {name.lower(): len(addresses(name, family)) for name in SENTINELS}
    return ["#include <array>", "#pragma GCC visibility push(hidden)",
            "namespace weft::fortran::sentinel {",
            *(f"extern const std::array<void*, {size}> {name};" for name, size in sizes.items()),
            f"extern const std::array<void (*)(), {len(no_conversion)}> conversion_fn_null;", "}",
            "#pragma GCC visibility pop"]


def definitions(family: Family, no_conversion: list[str]) -> list[str]:
    """`no_conversion` has the symbols for MPI_CONVERSION_FN_NULL. In a program that is not
    relocatable, each has an address of its own."""
    lines = [f"alignas(8) char {name}[{size_of((meant,), family)}];"
             for name, meant in family.variables.items()]
    for block, members in family.blocks.items():
        size = size_of(members, family)
        lines += [f'alignas(32) [[gnu::section(".data")]] char {block}[{size}];',
                  f'[[gnu::visibility("hidden"), gnu::alias("{block}")]] '
                  f"extern char own_{block}[{size}];"]
    lines += [f'void no_conversion_{index}() __asm__("{symbol}");'
              for index, symbol in enumerate(no_conversion)]
    tables = {name.lower(): addresses(name, family) for name in SENTINELS}
    tables["conversion_fn_null"] = [f"no_conversion_{index}" for index in range(len(no_conversion))]
    return [*lines, 'extern "C++" {',
            *(f"constinit decltype(sentinel::{name}) sentinel::{name}{{{', '.join(rows)}}};"
              for name, rows in tables.items()), "}"]
