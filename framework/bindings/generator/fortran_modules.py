"""Writes mpif.h, and the modules mpi and mpi_f08."""

from __future__ import annotations

from .fortran import (functions_of, has_error_code, is_choice, is_text, keeps_buffers,
                      parameters_of, specific_name)
from .kinds import HANDLE_TYPES
from .model import Function, Parameter, Symbol, Table

NOTICE = "! Weft's MPI for Fortran. Generated from the table of bindings."
INTEGER_KINDS = {"MPI_Aint": "MPI_ADDRESS_KIND", "MPI_Count": "MPI_COUNT_KIND",
                 "MPI_Offset": "MPI_OFFSET_KIND"}
OWN_CONSTANTS = {"ADDRESS_KIND": 8, "COUNT_KIND": 8, "OFFSET_KIND": 8, "INTEGER_KIND": 4,
                 "STATUS_SIZE": 8, "SOURCE": 1, "TAG": 2, "ERROR": 3}
# The library knows these by their addresses. The blocks are laid out as in MPICH's mpif.h.
SENTINELS = """\
      INTEGER MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
      INTEGER MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
      INTEGER MPI_ERRCODES_IGNORE(1)
      CHARACTER MPI_ARGVS_NULL(1,1), MPI_ARGV_NULL(1)
      COMMON /MPIPRIV1/ MPI_BOTTOM, MPI_IN_PLACE, MPI_STATUS_IGNORE
      COMMON /MPIPRIV2/ MPI_STATUSES_IGNORE, MPI_ERRCODES_IGNORE
      COMMON /MPIPRIVC/ MPI_ARGVS_NULL, MPI_ARGV_NULL
      COMMON /MPIFCMB5/ MPI_UNWEIGHTED
      COMMON /MPIFCMB9/ MPI_WEIGHTS_EMPTY
      COMMON /MPIFCMBA/ MPI_BUFFER_AUTOMATIC"""
# The standard's own procedures that C does not have.
SHARED_INTERFACES = """\
interface MPI_Sizeof
  module procedure weft_sizeof
end interface
interface
  subroutine MPI_F_sync_reg(buf)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
    type(*), dimension(*) :: buf
  end subroutine
  subroutine MPI_Status_f2f08(f_status, f08_status, ierror)
    import
    integer :: f_status(*)
    type(MPI_Status) :: f08_status
    integer, optional :: ierror
  end subroutine
  subroutine MPI_Status_f082f(f08_status, f_status, ierror)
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


def constants(table: Table, f08: bool) -> list[str]:
    """In a form that suits fixed and free source alike."""
    lines = []

    def add(declaration: str, name: str, value: object) -> None:
        lines.extend([f"      {declaration} MPI_{name}", f"      PARAMETER (MPI_{name}={value})"])

    for name, value in OWN_CONSTANTS.items():
        add("INTEGER", name, value)
    for name in ("SUBARRAYS_SUPPORTED", "ASYNC_PROTECTS_NONBLOCKING"):
        add("LOGICAL", name, ".FALSE.")
    for group in table.constants:
        for name, value in group.values.items():
            if f08 and group.c_type in HANDLE_TYPES:
                add(f"TYPE({group.c_type})", name, f"{group.c_type}({value})")
            elif group.c_type in ("int", *HANDLE_TYPES) and not name.startswith(("T_", "F_")):
                # A Fortran string needs no room for a closing null.
                add("INTEGER", name, value - 1 if name.startswith("MAX_") else value)
            elif group.c_type == "MPI_Offset":
                add("INTEGER(MPI_OFFSET_KIND)", name, value)
            elif "_function" in group.c_type:
                lines.append(f"      EXTERNAL MPI_{name}")
    status = ["TYPE(MPI_Status) MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE(1)"] if f08 else [
        "      INTEGER MPI_STATUS_IGNORE(MPI_STATUS_SIZE)",
        "      INTEGER MPI_STATUSES_IGNORE(MPI_STATUS_SIZE,1)"]
    return [*lines, *status, SENTINELS]


def include_file(table: Table) -> list[str]:
    lines = [NOTICE, *constants(table, False)]
    for function in functions_of(table, False):
        if function.result:
            for name in (f"MPI_{function.name}", f"PMPI_{function.name}"):
                lines += [f"      {result_type(function)} {name}", f"      EXTERNAL {name}"]
    return lines


def result_type(function: Function) -> str:
    return "DOUBLE PRECISION" if function.result == "double" else "INTEGER(MPI_ADDRESS_KIND)"


def declaration(parameter: Parameter, symbol: Symbol, f08: bool) -> str:
    name, kind = parameter.name, parameter.kind_name
    if is_choice(parameter) and f08:
        return f"type(*), dimension(..){', asynchronous' * keeps_buffers(symbol)} :: {name}"
    if is_choice(parameter) or kind == "pointer":
        return f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*), dimension(*) :: {name}"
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
        lines.append("end interface")
    return lines


def callback_interfaces(table: Table) -> list[str]:
    lines = ["abstract interface"]
    for callback in table.callbacks:
        for symbol in callback.symbols * (not callback.name.startswith(("T_", "Copy", "Delete"))):
            error = "" if callback.result else "integer :: ierror"
            for line in interface_body(symbol.name, symbol, True, error):
                untyped = line.startswith("!GCC$")
                lines.append(f"type(c_ptr), value :: {line.split()[-1]}" if untyped else line)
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
    return [*lines, SHARED_INTERFACES, *procedures, "end module"]


def modules(table: Table) -> list[str]:
    lines = [NOTICE, *types_module()]
    for name, f08 in (("mpi", False), ("mpi_f08", True)):
        lines += [f"module {name}", "use weft_mpi_types"]
        lines += ["use, intrinsic :: iso_c_binding, only: c_ptr"] * f08
        lines += ["implicit none", *constants(table, f08), *callback_interfaces(table) * f08]
        for function in functions_of(table, f08):
            lines += [*interfaces(function, "", f08), *interfaces(function, "P", f08)]
        lines.append("end module")
    return lines
