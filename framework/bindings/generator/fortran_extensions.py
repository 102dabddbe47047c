"""Writes mpif-ext.h, and the modules mpi_ext and mpi_f08_ext: the constants that start with MPIX_.

Each name is where programs for other libraries expect it. So the procedures are in mpi and mpi_f08
already, as MPICH's are. The constants are not, since a program for MPICH has to define them itself.
"""

from __future__ import annotations

from .c_extensions import EXTENSIONS, ONLY_IN_C
from .fortran_modules import NOTICE, constant
from .model import Table


def constants(table: Table, f08: bool) -> list[str]:
    lines = [line for name in (*EXTENSIONS, *ONLY_IN_C)
             for line in constant("INTEGER", name, int(name in EXTENSIONS))]
    for group in table.extension_constants:
        for name, value in group.values.items():
            if f08 and group.c_type != "int":
                lines += constant(f"TYPE({group.c_type})", f"MPIX_{name}",
                                  f"{group.c_type}({value})")
            else:
                lines += constant("INTEGER", f"MPIX_{name}", value)
    return lines


def include_file(table: Table) -> list[str]:
    return [NOTICE, *constants(table, False)]


def modules(table: Table) -> list[str]:
    return [line for name, f08 in (("mpi", False), ("mpi_f08", True))
            for line in (f"module {name}_ext", f"use {name}", "implicit none",
                         *constants(table, f08), "end module")]
