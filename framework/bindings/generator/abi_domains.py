"""Writes another ABI's constants: its mpi.h, and how each kind of them is converted."""

from __future__ import annotations

import re
from dataclasses import replace

from .abi_description import Abi
from .bindings import NOTICE
from .c_header import CLOSING, OPENING, conversions, declarations
from .kinds import ENUMERATIONS, HANDLE_TYPES, KINDS, Kind
from .model import Constants, TableError

SETS_OF_BITS = ("amode", "assertion")
# Kinds of which a program may compute a value that is a constant of ours, and none of its own.
NUMBERS = ("rank", "root", "tag")


def header(abi: Abi) -> list[str]:
    """An mpi.h for building our own libraries of that ABI."""
    table = abi.table
    numbers = [replace(group, values={name: value for name, value in group.values.items()
                                      if name not in abi.objects}) for group in table.constants]
    return [OPENING, f"#define WEFT_{abi.name.upper()}_ABI", f'#include "abi/{abi.name}/types.h"',
            *(f'extern __attribute__((visibility("default"))) char {symbol}[{abi.data[symbol]}];'
              for symbol in dict.fromkeys(abi.objects.values())),
            *(f"#define MPI_{name} (({group.c_type}){abi.objects[name]})"
              for group in table.constants for name in group.values if name in abi.objects),
            *declarations(replace(table, constants=numbers)), *conversions(), CLOSING]


def domain_of(kind_name: str, kind: Kind) -> str:
    """The name of the struct that converts a kind, or nothing if its values are alike."""
    if kind.handle or kind_name in (*ENUMERATIONS, "T_pvar_handle"):
        return kind.c_type[4:].title().replace("_", "")
    return kind_name.title().replace("_", "") if kind.constants else ""


def native_type(c_type: str) -> str:
    """Our type, as the adapter declares it beside the other library's header."""
    text = re.sub(rf"\b({'|'.join(HANDLE_TYPES)})\b", "Handle", c_type)
    text = re.sub(rf"\bMPI_({'|'.join(ENUMERATIONS)})\b", "int", text)
    text = re.sub(r"\bMPI_Status\b", "Status", text)
    return re.sub(r"\bMPI_\w+_function(_c)?\*", "void*", text)


def signed(value: int) -> int:
    return value - (1 << 32) if value >= 1 << 31 else value


def members(kind: Kind, constants: list[Constants]) -> dict[str, int]:
    return {name: signed(value) for group in constants for name, value in group.values.items()
            if (re.fullmatch(kind.constants, name) if kind.constants
                else group.c_type == kind.c_type)}


def switch(cases: dict[int, int] | dict[int, str], otherwise: str = "value") -> str:
    text = "".join(f" case {known}: return {other};" for known, other in cases.items())
    return f"switch (value) {{{text} default: return {otherwise}; }}"


def lookup(cases: dict[int, int]) -> str:
    """As a switch, but for many scattered values: one row of a table, by a perfect hash."""
    bits = (4 * len(cases)).bit_length()
    for factor in range(0x9e3779b1, 1 << 32, 0x12346):
        rows = {(known * factor & 0xffffffff) >> (32 - bits): known for known in cases}
        if len(rows) == len(cases):
            break
    else:
        raise TableError(f"no perfect hash was found for {list(cases)}")
    table = ", ".join(f"{{{rows[row]}, {cases[rows[row]]}}}" if row in rows else "{}"
                      for row in range(1 << bits))
    return (f"static constexpr int rows[][2] = {{{table}}}; "
            f"const int* row = rows[static_cast<unsigned>(value) * {factor}U >> {32 - bits}]; "
            "return row[0] == value ? row[1] : value;")


def conversion(kind_name: str, mapping: dict[int, int]) -> str:
    """The body of a function from one ABI's `value` to the other's."""
    if kind_name in SETS_OF_BITS:
        bits = " | ".join(f"(value & {a} ? {b} : 0)" for a, b in mapping.items())
        return f"return {bits} | (value & ~{sum(mapping)} ? 1 << 30 : 0);"
    if kind_name in NUMBERS:
        return f"if (value >= 0) [[likely]] return value; {switch(mapping)}"
    return switch(mapping)


def directions(kind_name: str, pairs: list[tuple[int, int]]) -> dict[str, dict[int, int]]:
    """Where two constants of ours are one of theirs, that one means the first."""
    inwards = dict(reversed(pairs))
    outwards = {ours: theirs for theirs, ours in pairs}
    strays = sorted(outwards.keys() - inwards.keys())
    if kind_name in NUMBERS:
        # They take the places that the constants have left, and stay as wrong as they were.
        changes = dict(zip(strays, sorted(inwards.keys() - outwards.keys())))
    else:
        # See checked_dealing in mpi/datatype/arrays.cpp.
        changes = {stray: -stray for stray in strays if kind_name == "darg"}
    return {"in": inwards | changes, "out": outwards | {b: a for a, b in changes.items()}}


def domain(abi: Abi, kind_name: str, kind: Kind) -> list[str]:
    theirs = members(kind, abi.table.constants)
    lines = [f"struct {domain_of(kind_name, kind)} {{", f"  using Theirs = {kind.c_type};",
             f"  using Ours = {native_type(kind.c_type)};"]
    pairs = [(value, signed(abi.our_value(name))) for name, value in theirs.items()]
    for verb, mapping in directions(kind_name, pairs).items():
        if kind.handle and len(mapping) > 8 and max(mapping) - min(mapping) > 1000:
            lines.append(f"  static long {verb}(long value) {{ {lookup(mapping)} }}")
        else:
            body = conversion(kind_name, mapping)
            lines.append(f"  static constexpr long {verb}(long value) {{ {body} }}")
    objects = {abi.our_value(name): abi.objects[name] for name in theirs if name in abi.objects}
    if objects:
        lines.append(f"  static char* object(long value) {{ {switch(objects, 'nullptr')} }}")
    return [*lines, "};"]


def domains(abi: Abi) -> list[str]:
    """For each kind, `in` gives our number for theirs, `out` the reverse, and `object` the address
    that stands for one of our handles."""
    kinds = {domain_of(name, kind): (name, kind) for name, kind in KINDS.items()}
    return [NOTICE, "#pragma once", "#include <mpi.h>", "namespace weft::abi::domain {",
            *(line for _, (name, kind) in sorted(kinds.items())[1:]
              for line in domain(abi, name, kind)), "}"]
