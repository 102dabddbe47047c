"""Writes mpi.h."""

from __future__ import annotations

from .kinds import ENUMERATIONS, HANDLE_TYPES, TOOL_HANDLES
from .model import Constants, Table

OPENING = """\
/* Weft's MPI header: the standard ABI of MPI 5.0. Generated from the table of bindings. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef intptr_t MPI_Aint;
typedef int64_t MPI_Offset;
typedef int64_t MPI_Count;

typedef struct {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int MPI_internal[5];
} MPI_Status;
"""

CLOSING = """
#ifdef __cplusplus
}
#endif

#endif"""


def mpi_header(table: Table) -> list[str]:
    lines = [OPENING]
    lines += [f"typedef struct MPI_ABI_{name[4:]}* {name};" for name in HANDLE_TYPES]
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
    return [*lines, CLOSING]


def define(constants: Constants) -> list[str]:
    c_type, values = constants.c_type, constants.values.items()
    if c_type[4:] in ENUMERATIONS:
        members = ",\n".join(f"  MPI_{name} = {value}" for name, value in values)
        return [f"typedef enum {c_type} {{\n{members}\n}} {c_type};"]
    if c_type == "int":
        return [f"#define MPI_{name} {value if value >= 0 else f'({value})'}"
                for name, value in values]
    return [f"#define MPI_{name} (({c_type}){value:#x})" for name, value in values]
