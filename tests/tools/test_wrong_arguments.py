"""Gives every function each of its arguments wrong in turn, in a program made from the table."""

from collections.abc import Iterator

from binding_table import SYMBOLS, Parameter, Symbol
from conftest import Weft

# For each kind of handle: a good one, the null one, and the class of a bad one.
HANDLES = {
    "MPI_Comm": ("MPI_COMM_WORLD", "MPI_COMM_NULL", "COMM"),
    "MPI_Datatype": ("MPI_INT", "MPI_DATATYPE_NULL", "TYPE"),
    "MPI_Errhandler": ("MPI_ERRORS_RETURN", "MPI_ERRHANDLER_NULL", "ERRHANDLER"),
    "MPI_File": ("file", "MPI_FILE_NULL", "FILE"),
    "MPI_Group": ("MPI_GROUP_EMPTY", "MPI_GROUP_NULL", "GROUP"),
    "MPI_Info": ("MPI_INFO_ENV", "MPI_INFO_NULL", "INFO"),
    "MPI_Message": ("MPI_MESSAGE_NO_PROC", "MPI_MESSAGE_NULL", "REQUEST"),
    "MPI_Op": ("MPI_SUM", "MPI_OP_NULL", "OP"),
    "MPI_Request": ("MPI_REQUEST_NULL", "", "REQUEST"),
    "MPI_Session": ("session", "MPI_SESSION_NULL", "SESSION"),
    "MPI_Win": ("window", "MPI_WIN_NULL", "WIN"),
}
NUMBERS = {"count": ("-1", "COUNT"), "length": ("-1", "COUNT"), "natural": ("-1", "ARG"),
           "rank": ("1", "RANK"), "root": ("MPI_ROOT", "ROOT"), "tag": ("-7", "TAG"),
           "keyval": ("MPI_KEYVAL_INVALID", "KEYVAL")}
# These do not look at the argument on one rank, or need an object that the program lacks.
EXEMPT = ("MPI_Comm_spawn_multiple", "MPI_Intercomm_create", "MPI_Neighbor_", "MPI_Ineighbor_")

PROGRAM = r"""
#include <mpi-ext.h>
#include <stdio.h>

static MPI_Count in[512], out[4096];
static MPI_Win window;
static MPI_File file, stale_MPI_File;
static MPI_Session session, stale_MPI_Session;
static MPI_Comm stale_MPI_Comm;
static MPI_Datatype stale_MPI_Datatype;
static MPI_Errhandler stale_MPI_Errhandler;
static MPI_Group stale_MPI_Group;
static MPI_Info stale_MPI_Info;
static MPI_Message stale_MPI_Message;
static MPI_Op stale_MPI_Op;
static MPI_Request stale_MPI_Request;
static MPI_Win stale_MPI_Win;
static int checked;

static void expect(int code, int expected, const char* what) {
  char text[MPI_MAX_ERROR_STRING];
  int found;
  MPI_Error_class(code, &found);
  if (found != expected) {
    MPI_Error_string(code, text, &found);
    printf("%s gave %s\n", what, text);
  }
  ++checked;
}

static void handler(MPI_Comm* comm, int* code, ...) {}
static void reduction(void* from, void* to, int* count, MPI_Datatype* type) {}
#define STALE(type, make, release) { type h; make; stale_##type = h; release; }

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Win_create(out, sizeof out, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  STALE(MPI_Comm, MPI_Comm_dup(MPI_COMM_SELF, &h), MPI_Comm_free(&h))
  STALE(MPI_Datatype, MPI_Type_dup(MPI_INT, &h), MPI_Type_free(&h))
  STALE(MPI_Errhandler, MPI_Comm_create_errhandler(handler, &h), MPI_Errhandler_free(&h))
  STALE(MPI_Group, MPI_Win_get_group(window, &h), MPI_Group_free(&h))
  STALE(MPI_Info, MPI_Info_create(&h), MPI_Info_free(&h))
  STALE(MPI_Op, MPI_Op_create(reduction, 1, &h), MPI_Op_free(&h))
  STALE(MPI_Win, MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &h), MPI_Win_free(&h))
  STALE(MPI_Request, MPI_Irecv(out, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &h),
        MPI_Send(in, 0, MPI_INT, 0, 0, MPI_COMM_SELF); MPI_Wait(&h, NULL))
  MPI_Send(in, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
  STALE(MPI_Message, MPI_Mprobe(0, 0, MPI_COMM_SELF, &h, NULL),
        MPI_Mrecv(out, 0, MPI_INT, &h, NULL))
  const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
  MPI_File_open(MPI_COMM_SELF, "file", mode, MPI_INFO_NULL, &file);
  STALE(MPI_File, MPI_File_open(MPI_COMM_SELF, "file", mode, MPI_INFO_NULL, &h), MPI_File_close(&h))
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  STALE(MPI_Session, MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &h),
        MPI_Session_finalize(&h))
  MPI_Win_lock_all(0, window);
  CALLS
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  MPI_File_close(&file);
  MPI_Session_finalize(&session);
  MPI_Finalize();
  printf("%d checked\n", checked);
  return 0;
}
"""


def passed(parameter: Parameter, value: str, large: bool) -> str:
    if parameter.is_array or parameter.is_reference:
        return f"({parameter.kind.declare('', large)}[]){{{value}}}"
    return value


def good(parameter: Parameter, large: bool) -> str:
    c_type = parameter.kind.c_type
    if parameter.direction == "out" or parameter.kind_name == "status":
        return "(void*)out"
    if c_type in HANDLES:
        return passed(parameter, HANDLES[c_type][0], large)
    if c_type.endswith(("*", "]")):
        return '"text"' if parameter.kind_name == "string" else "(void*)in"
    return passed(parameter, "0" if parameter.kind_name in ("rank", "root") else "1", large)


def wrong(parameter: Parameter, large: bool) -> Iterator[tuple[str, str]]:
    """Wrong values, each with its class."""
    kind, c_type = parameter.kind_name, parameter.kind.c_type
    if parameter.is_reference and not parameter.raw and (kind, parameter.direction) != (
            "status", "out"):
        yield "NULL", "ARG"
    if parameter.direction == "out":
        return
    if c_type in HANDLES:
        _, null, error_class = HANDLES[c_type]
        foreign = "MPI_SUM" if c_type == "MPI_Win" else "window"
        for value in (f"stale_{c_type}", f"({c_type}){foreign}", "" if kind == "hints" else null):
            if value:
                yield passed(parameter, value, large), error_class
    elif kind in NUMBERS and (kind == "count" or not (parameter.raw or parameter.is_array)):
        yield passed(parameter, NUMBERS[kind][0], large), NUMBERS[kind][1]


def calls(symbol: Symbol) -> Iterator[str]:
    parameters = [p for p in symbol.parameters if p.kind_name != "..."]
    for victim in parameters:
        if symbol.name.startswith(EXEMPT) and (victim.raw or victim.is_array):
            continue
        for value, error_class in wrong(victim, symbol.large):
            if symbol.name.endswith("_get_name") and value.endswith("_NULL"):
                continue  # The null handles have names.
            if symbol.name.endswith("_errhandler") and value == "MPI_FILE_NULL":
                continue  # It has a handler of its own.
            if symbol.name.startswith("MPI_Type_") and victim.is_array and error_class == "COUNT":
                error_class = "ARG"
            values = ", ".join(value if p is victim else good(p, symbol.large) for p in parameters)
            yield (f"expect({symbol.name}({values}), MPI_ERR_{error_class}, "
                   f'"{symbol.name} with {victim.name} = {value}");')


def test_each_wrong_argument_gives_its_class(weft: Weft) -> None:
    built = [s for s in SYMBOLS if not s.function.result and s.name != "MPI_Abort"
             and not s.name.startswith("MPI_T_")]
    lines = [line for symbol in built for line in calls(symbol)]
    (weft.scratch / "sweep.c").write_text(PROGRAM.replace("CALLS", "\n".join(lines)))
    compiled = weft.run(weft.tool("mpicc"), "-w", "sweep.c", "-o", "sweep", timeout=90)
    assert compiled.returncode == 0, compiled.stderr
    result = weft.run("./sweep")
    assert len(lines) > 3000
    assert (result.stdout, result.stderr, result.returncode) == (f"{len(lines)} checked\n", "", 0)
