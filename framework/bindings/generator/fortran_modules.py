"""Writes mpif.h, and the modules mpi and mpi_f08."""

from __future__ import annotations

from . import fortran_sizeof
from .fortran import (functions_of, has_cptr_form, has_error_code, is_choice, is_text,
                      keeps_buffers, parameters_of, specific_name, takes_only_address)
from .kinds import HANDLE_TYPES
from .model import Function, Parameter, Symbol, Table

NOTICE = "! Weft's MPI for Fortran. Generated from the table of bindings."
INTEGER_KINDS = {"MPI_Aint": "MPI_ADDRESS_KIND", "MPI_Count": "MPI_COUNT_KIND",
                 "MPI_Offset": "MPI_OFFSET_KIND"}
OWN_CONSTANTS = {"ADDRESS_KIND": 8, "COUNT_KIND": 8, "OFFSET_KIND": 8, "INTEGER_KIND": 4,
                 "STATUS_SIZE": 8, "SOURCE": 1, "TAG": 2, "ERROR": 3}
# Deprecated before mpi_f08 was defined.
OLD_CALLBACKS = ("MPI_Copy", "MPI_Delete")
# The library knows these by their addresses. No flag may change the layout of the blocks.
SENTINELS = """\
      INTEGER(4) MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
      INTEGER(4) MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
      INTEGER(4) MPI_ERRCODES_IGNORE(1)
      CHARACTER MPI_ARGVS_NULL(1,1), MPI_ARGV_NULL(1)
      COMMON /MPIPRIV1/ MPI_BOTTOM, MPI_IN_PLACE, MPI_STATUS_IGNORE
      COMMON /MPIPRIV2/ MPI_STATUSES_IGNORE, MPI_ERRCODES_IGNORE
      COMMON /MPIPRIVC/ MPI_ARGVS_NULL, MPI_ARGV_NULL
      COMMON /MPIFCMB5/ MPI_UNWEIGHTED
      COMMON /MPIFCMB9/ MPI_WEIGHTS_EMPTY
      COMMON /MPIFCMBA/ MPI_BUFFER_AUTOMATIC"""
# The standard's own procedures that C does not have. {0} is MPI or PMPI.
SIZEOF_INTERFACE = """\
interface {0}_Sizeof
  module procedure weft_sizeof
end interface"""
OWN_INTERFACES = """\
interface {0}_F_sync_reg
  subroutine {0}_F_sync_reg{buffer_suffix}(buf)
    {buffer}
  end subroutine
end interface
interface {0}_Status_f2f08
  subroutine {0}_Status_f2f08{suffix}(f_status, f08_status, ierror)
    import
    integer :: f_status(*)
    type(MPI_Status) :: f08_status
    integer, optional :: ierror
  end subroutine
end interface
interface {0}_Status_f082f
  subroutine {0}_Status_f082f{suffix}(f08_status, f_status, ierror)
    import
    type(MPI_Status) :: f08_status
    integer :: f_status(*)
    integer, optional :: ierror
  end subroutine
end interface"""
SIZEOF = """\
subroutine weft_sizeof(x, size, ierror)
  class(*), dimension(..), intent(in) :: x
  integer, intent(out) :: size
  integer, optional, intent(out) :: ierror
  size = storage_size(x) / 8
  if (present(ierror)) ierror = 0
end subroutine"""


def is_in_fortran(constant: str) -> bool:
    return constant.startswith(("T_ERR_", "T_VERBOSITY_")) or not constant.startswith(("T_", "F_"))


def constant(declaration: str, name: str, value: object) -> list[str]:
    """In a form that suits fixed and free source alike."""
    return [f"      {declaration} {name}", f"      PARAMETER ({name}={value})"]


def constants(table: Table, f08: bool) -> list[str]:
    lines = []

    def add(declaration: str, name: str, value: object) -> None:
        lines.extend(constant(declaration, f"MPI_{name}", value))

    for name, value in {**OWN_CONSTANTS, **table.proposed_constants}.items():
        add("INTEGER", name, value)
    for name in ("SUBARRAYS_SUPPORTED", "ASYNC_PROTECTS_NONBLOCKING"):
        add("LOGICAL", name, ".FALSE.")
    for group in table.constants:
        for name, value in group.values.items():
            if f08 and group.c_type in HANDLE_TYPES:
                add(f"TYPE({group.c_type})", name, f"{group.c_type}({value})")
            elif group.c_type in ("int", *HANDLE_TYPES) and is_in_fortran(name):
                # A Fortran string needs no room for a closing null.
                add("INTEGER", name, value - 1 if name.startswith("MAX_") else value)
            elif group.c_type == "MPI_Offset":
                add("INTEGER(MPI_OFFSET_KIND)", name, value)
            elif "_function" in group.c_type:
                interface = group.c_type.rstrip("*")
                typed = f08 and not interface.startswith(OLD_CALLBACKS)
                statement = f"PROCEDURE({interface})" if typed else "EXTERNAL"
                lines.append(f"      {statement} MPI_{name}")
    status = ["TYPE(MPI_Status) MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE(1)"] if f08 else [
        "      INTEGER(4) MPI_STATUS_IGNORE(MPI_STATUS_SIZE)",
        "      INTEGER(4) MPI_STATUSES_IGNORE(MPI_STATUS_SIZE,1)"]
    return [*lines, *status, SENTINELS]


def include_file(table: Table) -> list[str]:
    lines = [NOTICE, *constants(table, False)]
    for function in functions_of(table, False):
        if function.result:
            for name in (f"MPI_{function.name}", f"PMPI_{function.name}"):
                lines += [f"      {result_type(function)} {name}", f"      EXTERNAL {name}"]
    return [*lines, *fortran_sizeof.interfaces()]


def result_type(function: Function) -> str:
    """DOUBLE PRECISION would grow with -fdefault-real-8."""
    return "REAL(8)" if function.result == "double" else "INTEGER(MPI_ADDRESS_KIND)"


def untyped(name: str, attributes: str, any_rank: bool) -> str:
    if any_rank:
        return f"type(*), dimension(..){attributes} :: {name}"
    return f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*), dimension(*){attributes} :: {name}"


def buffer_attributes(parameter: Parameter, symbol: Symbol, f08: bool) -> str:
    """Without INTENT(IN), gfortran writes a copy that it has made back to the program's array.

    Without TARGET it assumes that no later call, such as MPI_Wait, touches the buffer.
    """
    only_read = parameter.direction == "in" and not takes_only_address(symbol)
    kept = keeps_buffers(symbol)
    return ", intent(in)" * only_read + ", asynchronous" * (kept and f08) + ", target" * kept


def declaration(parameter: Parameter, symbol: Symbol, f08: bool) -> str:
    name, kind = parameter.name, parameter.kind_name
    if is_choice(parameter):
        return untyped(name, buffer_attributes(parameter, symbol, f08), f08)
    if kind == "bits":
        # An INTEGER or a LOGICAL, since Open MPI and MPICH differ. A request writes it later.
        return untyped(name, ", asynchronous, target" * keeps_buffers(symbol), False)
    if kind == "pointer":
        return untyped(name, "", False)
    if kind == "state" and symbol.function.name == "Grequest_start":
        return f"integer(MPI_ADDRESS_KIND), target :: {name}"
    if kind.endswith("_function"):
        return f"external :: {name}"
    if is_text(parameter):
        shape = {"string": "", "strings": "(*)", "string_lists": "(count, *)"}[kind]
        return f"character(len=*) :: {name}{shape}"
    shape = "(3, *)" if kind == "ranges" else "(*)" if parameter.is_array else ""
    if kind == "status" and not f08:
        return f"integer :: {name}(MPI_STATUS_SIZE{', *' * parameter.is_array})"
    c_type = parameter.kind.declare("", symbol.large).strip()
    if f08 and (kind == "status" or parameter.kind.handle):
        return f"type({c_type}) :: {name}{shape}"
    size = "MPI_ADDRESS_KIND" if kind in ("attribute", "state") else INTEGER_KINDS.get(c_type)
    integer = f"integer({size})" if size else "integer"
    return f"{'logical' if kind == 'logical' else integer} :: {name}{shape}"


def interface_body(name: str, symbol: Symbol, f08: bool, declare_error: str) -> list[str]:
    parameters = parameters_of(symbol)
    names = [parameter.name for parameter in parameters] + ["ierror"] * bool(declare_error)
    what = "function" if symbol.function.result not in ("", "void") else "subroutine"
    lines = [f"{what} {name}({', '.join(names)})", "import"]
    lines += [declaration(parameter, symbol, f08) for parameter in parameters]
    if what == "function":
        lines.append(f"{result_type(symbol.function)} :: {name}")
    return [*lines, declare_error, f"end {what}"]


def interfaces(function: Function, prefix: str, f08: bool) -> list[str]:
    """In mpi_f08 a `_c` form shares its generic name, if a compiler can tell the two apart."""
    plain, *large = function.symbols
    generics = {plain.name: [plain]}
    for symbol in large if f08 else []:
        sizes = [[p.kind.declare("", each.large).strip() == "int" for p in each.parameters]
                 for each in (plain, symbol)]
        generics.setdefault(plain.name if sizes[0] != sizes[1] else symbol.name, []).append(symbol)
    error = f"integer{', optional' * f08} :: ierror" if has_error_code(plain) else ""
    lines = []
    for generic, symbols in generics.items():
        lines.append(f"interface {prefix}{generic}" if f08 else "interface")
        for symbol in symbols:
            lines += interface_body(prefix + specific_name(symbol, f08), symbol, f08, error)
        if has_cptr_form(plain) and not f08:
            lines += interface_body(f"{prefix}{plain.name}_cptr", plain, f08, error)
        lines.append("end interface")
    return lines


def own_interfaces(prefix: str, f08: bool) -> str:
    return OWN_INTERFACES.format(f"{prefix}MPI", suffix="_f08" * f08, buffer_suffix="_f08ts" * f08,
                                 buffer=untyped("buf", ", target", f08))


def callback_interfaces(table: Table) -> list[str]:
    lines = ["abstract interface"]
    for callback in table.callbacks:
        is_wanted = not f"MPI_{callback.name}".startswith(("MPI_T_", *OLD_CALLBACKS))
        for symbol in callback.symbols * is_wanted:
            error = "" if callback.result else "integer :: ierror"
            for line in interface_body(symbol.name, symbol, True, error):
                is_untyped = line.startswith("!GCC$")
                lines.append(f"type(c_ptr), value :: {line.split()[-1]}" if is_untyped else line)
    return [*lines, "end interface"]


def types_module() -> list[str]:
    lines = ["module weft_mpi_types", "use, intrinsic :: iso_c_binding, only: c_int",
             "implicit none", "private :: c_int", "type, bind(c) :: MPI_Status",
             "integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR, MPI_internal(5)", "end type"]
    procedures = ["contains", SIZEOF]
    for name in HANDLE_TYPES:
        lines += [f"type, bind(c) :: {name}", "integer(c_int) :: MPI_VAL", "end type"]
        for word, operator in (("same", "=="), ("other", "/=")):
            procedure = f"weft_{word}_{name[4:]}"
            lines += [f"interface operator({operator})", f"module procedure {procedure}",
                      "end interface"]
            procedures += [f"elemental logical function {procedure}(one, two)",
                           f"type({name}), intent(in) :: one, two",
                           f"{procedure} = one%MPI_VAL {operator} two%MPI_VAL", "end function"]
    return [*lines, *map(SIZEOF_INTERFACE.format, ("MPI", "PMPI")), *procedures, "end module"]


def modules(table: Table) -> list[str]:
    lines = [NOTICE, *types_module()]
    for name, f08 in (("mpi", False), ("mpi_f08", True)):
        lines += [f"module {name}", "use weft_mpi_types"]
        lines += ["use, intrinsic :: iso_c_binding, only: c_ptr"] * f08
        lines += ["implicit none", *constants(table, f08), *callback_interfaces(table) * f08,
                  own_interfaces("", f08), own_interfaces("P", f08)]
        for function in functions_of(table, f08):
            lines += [*interfaces(function, "", f08), *interfaces(function, "P", f08)]
        lines.append("end module")
    return lines
