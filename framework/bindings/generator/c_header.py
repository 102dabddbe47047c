"""Writes mpi.h."""

from __future__ import annotations

import re
from itertools import permutations
from pathlib import Path

from .kinds import ENUMERATIONS, HANDLE_TYPES, TOOL_HANDLES
from .model import Constants, Table

PROJECT = Path(__file__).parents[3] / "CMakeLists.txt"

OPENING = """\
/* Weft's MPI header: the standard ABI of MPI 5.0. Generated from the table of bindings. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef intptr_t MPI_Aint;
typedef int64_t MPI_Offset;
typedef int64_t MPI_Count;

typedef int MPI_Fint;
"""

STATUS = """\
typedef struct {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int MPI_internal[5];
} MPI_Status;
"""

FORTRAN_STATUSES = """\
typedef MPI_Status MPI_F08_status;
extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;"""
STATUS_TYPES = {"c": "MPI_Status", "f": "MPI_Fint", "f08": "MPI_F08_status"}

MACROS_REMARK = """
/* The standard ABI lacks the functions above. With these macros, a program that converts handles
 * still runs on any library of that ABI. */"""

CLOSING = """
#ifdef __cplusplus
}
#endif

#endif"""


def mpi_header(table: Table) -> list[str]:
    handles = [f"typedef struct MPI_ABI_{name[4:]}* {name};" for name in HANDLE_TYPES]
    return [OPENING, *version_macros(), STATUS, *handles, *declarations(table.standard),
            *conversions(), *conversion_macros(), CLOSING]


def version_macros() -> list[str]:
    project = PROJECT.read_text(encoding="utf-8")
    (major, minor, patch), = re.findall(r"project\(Weft VERSION (\d+)\.(\d+)\.(\d+)", project)
    return ["/* The release that this header belongs to */",
            "#define WEFT_MPI 1",
            f'#define WEFT_VERSION "{major}.{minor}.{patch}"',
            f"#define WEFT_MAJOR_VERSION {major}",
            f"#define WEFT_MINOR_VERSION {minor}",
            f"#define WEFT_PATCH_VERSION {patch}",
            f"#define WEFT_NUMVERSION {int(major) * 10000 + int(minor) * 100 + int(patch)}", ""]


def stem_of(handle_type: str) -> str:
    return handle_type.replace("Datatype", "Type")


def conversions() -> list[str]:
    """What ../conversions.cpp defines."""
    lines = ["", "/* Handles and statuses for Fortran */", FORTRAN_STATUSES]
    for prefix in ("", "P"):
        for (source, given), (target, made) in permutations(STATUS_TYPES.items(), 2):
            lines.append(f"int {prefix}MPI_Status_{source}2{target}"
                         f"(const {given}* {source}_status, {made}* {target}_status);")
        for name in HANDLE_TYPES:
            lines += [f"MPI_Fint {prefix}{stem_of(name)}_c2f({name} handle);",
                      f"{name} {prefix}{stem_of(name)}_f2c(MPI_Fint handle);"]
    return lines


def conversion_macros() -> list[str]:
    lines = [MACROS_REMARK, "#ifndef WEFT_NO_CONVERSION_MACROS"]
    for stem in (prefix + stem_of(name) for prefix in ("", "P") for name in HANDLE_TYPES):
        lines += [f"#define {stem}_c2f {stem}_toint", f"#define {stem}_f2c {stem}_fromint"]
    return [*lines, "#endif"]


def declarations(table: Table) -> list[str]:
    """All that follows the types of statuses and handles."""
    lines = []
    lines += [f"typedef struct MPI_{name}_t* MPI_{name};" for name in TOOL_HANDLES]
    for constants in table.constants:
        lines += ["", f"/* {constants.title} */", *define(constants)]
    lines += ["", "/* Callbacks */"]
    for callback in table.callbacks:
        lines += [f"typedef {symbol.prototype()};" for symbol in callback.symbols]
    for folder, functions in table.folders.items():
        lines += ["", f"/* Functions: {folder.replace('_', ' ')} */"]
        lines += [f"{symbol.prototype()};" for function in functions for symbol in function.symbols]
    lines += ["", "/* The profiling interface */"]
    lines += [f"{symbol.prototype('P')};" for symbol in table.symbols]
    return lines


def define(constants: Constants, prefix: str = "MPI_") -> list[str]:
    c_type, values = constants.c_type, constants.values.items()
    if c_type[4:] in ENUMERATIONS:
        members = ",\n".join(f"  {prefix}{name} = {value}" for name, value in values)
        return [f"typedef enum {c_type} {{\n{members}\n}} {c_type};"]
    if c_type == "int":
        return [f"#define {prefix}{name} {value if value >= 0 else f'({value})'}"
                for name, value in values]
    return [f"#define {prefix}{name} (({c_type}){value:#x})" for name, value in values]
