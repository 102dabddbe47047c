"""Writes mpi-ext.h."""

from __future__ import annotations

from .c_header import CLOSING, define
from .model import Table

OPENING = """\
/* What Weft has beyond the MPI standard, by the names that Open MPI and MPICH use. A program that
 * uses one of these no longer runs on every library of the standard ABI. Generated from the table
 * of bindings. */
#ifndef WEFT_MPI_EXT_H
#define WEFT_MPI_EXT_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Which of Open MPI's extensions are declared here. They do not say what a query answers. */"""

EXTENSIONS = ("OMPI_HAVE_MPI_EXT", "OMPI_HAVE_MPI_EXT_FTMPI", "OMPI_HAVE_MPI_EXT_SHORTFLOAT")
ONLY_IN_C = ("OMPI_HAVE_MPI_EXT_CUDA", "OMPI_HAVE_MPI_EXT_ROCM")
# Earlier releases of Open MPI's fault tolerance lacked these calls.
LATER_CALLS = tuple(f"OMPI_HAVE_MPIX_COMM_{name}"
                    for name in ("ACK_FAILED", "GET_FAILED", "ISHRINK"))

# What ../gpu_queries.cpp defines.
GPU_QUERIES = """
/* Whether buffers may lie in a GPU's memory. They may not. */
#define MPIX_CUDA_AWARE_SUPPORT 0
#define MPIX_ROCM_AWARE_SUPPORT 0

#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_ZE 1
#define MPIX_GPU_SUPPORT_HIP 2

int MPIX_Query_cuda_support(void);
int MPIX_Query_hip_support(void);
int MPIX_Query_rocm_support(void);
int MPIX_Query_ze_support(void);
int MPIX_GPU_query_support(int gpu_type, int* is_supported);"""


def extension_header(table: Table) -> list[str]:
    lines = [OPENING, *(f"#define {name} 1" for name in (*EXTENSIONS, *ONLY_IN_C, *LATER_CALLS))]
    for constants in table.extension_constants:
        lines += ["", f"/* {constants.title} */", *define(constants, "MPIX_")]
    lines += ["", "/* Open MPI also has these under the names that the standard would give. */",
              *(f"#define MPI_{name} MPIX_{name}" for name in table.proposed_constants),
              GPU_QUERIES]
    for title, prefix in (("Functions", ""), ("The profiling interface", "P")):
        lines += ["", f"/* {title} */", *(f"{symbol.prototype(prefix)};" for symbol in table.symbols
                                          if symbol.function.is_extension)]
    return [*lines, CLOSING]
