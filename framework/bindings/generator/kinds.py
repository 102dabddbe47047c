"""The kinds of parameter: what each is in C, and how a binding checks or converts it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    c_type: str
    """A declarator that surrounds the name has {} in its place."""
    large_type: str = ""
    """The type in a `_c` form, if that differs. Such a kind gives its function a `_c` form."""
    counts: bool = False
    """Whether a meaning sees it as Count, and an array of it as CountArray."""
    negative: str = ""
    """The error class of a negative value, if that is wrong."""
    allows: tuple[str, ...] = ()
    """The constants that an entry may allow besides ordinary values."""
    handle: str = ""
    """Its HandleKind."""
    object_type: str = ""
    """The reference or pointer by which a meaning gets the object."""
    lookup: str = ""
    """The expression for that object, with {0} for the parameter."""
    header: str = ""
    """What declares the lookup."""
    constants: str = ""
    """A pattern for the names of the constants among its values, which differ between ABIs."""

    def declare(self, name: str, large: bool, pattern: str = "{type} {name}") -> str:
        c_type = self.large_type if large and self.large_type else self.c_type
        return c_type.format(name) if "{}" in c_type else pattern.format(type=c_type, name=name)


def _object(c_type: str, handle: str, class_name: str, header: str = "", *,
            object_type: str = "", lookup: str = 'from({0}, "{0}")') -> Kind:
    return Kind(c_type, handle=handle, object_type=object_type or f"{class_name}&",
                lookup=f"{class_name}::{lookup}", header=header or f"mpi/{handle}/{handle}.hpp")


TOOL_HANDLES = ("T_enum", "T_cvar_handle", "T_pvar_handle", "T_pvar_session",
                "T_event_registration", "T_event_instance")
ENUMERATIONS = ("T_cb_safety", "T_source_order")

# Fortran has integers in place of all but the first, and default integers for the short ones.
POINTERS = ("pointer", "attribute", "short_attribute", "state", "short_state")
# Kinds of int that stand for a choice among constants.
CHOICES = {
    "amode": "MODE_(?!NO).*",
    "assertion": "MODE_NO.*",
    "binding": "T_BIND_.*",
    "code": "(T_)?ERR_.*",
    "combiner": "COMBINER_.*",
    "comparison": "IDENT|CONGRUENT|SIMILAR|UNEQUAL",
    "darg": "DISTRIBUTE_DFLT_DARG",
    "distribution": "DISTRIBUTE_(NONE|BLOCK|CYCLIC)",
    "flavor": "WIN_FLAVOR_.*",
    "keyval": "KEYVAL_INVALID|TAG_UB|IO|HOST|WTIME_IS_GLOBAL|APPNUM|LASTUSEDCODE|UNIVERSE_SIZE|"
              "FT|WIN_(BASE|DISP_UNIT|SIZE|CREATE_FLAVOR|MODEL)",
    "lock_type": "LOCK_.*",
    "model": "WIN_UNIFIED|WIN_SEPARATE",
    "order": "ORDER_.*",
    "pvar_class": "T_PVAR_CLASS_.*",
    "scope": "T_SCOPE_.*",
    "split_type": "COMM_TYPE_.*",
    "thread_level": "THREAD_.*",
    "topology": "CART|GRAPH|DIST_GRAPH",
    "typeclass": "TYPECLASS_.*",
    "verbosity": "T_VERBOSITY_.*",
    "whence": "SEEK_.*",
}

KINDS = {
    "int": Kind("int"),
    "logical": Kind("int"),
    "bits": Kind("int"),
    "double": Kind("double"),
    "natural": Kind("int", negative="MPI_ERR_ARG"),
    "length": Kind("int", negative="MPI_ERR_COUNT"),
    "index": Kind("int"),
    "room": Kind("int"),
    "weight": Kind("int"),
    "rank": Kind("int", allows=("PROC_NULL", "ANY_SOURCE"), constants="PROC_NULL|ANY_SOURCE"),
    "root": Kind("int", allows=("PROC_NULL", "ROOT"), constants="PROC_NULL|ROOT"),
    "tag": Kind("int", allows=("ANY_TAG",), constants="ANY_TAG"),
    **{name: Kind("int", constants=pattern) for name, pattern in CHOICES.items()},
    "count": Kind("int", "MPI_Count", counts=True, negative="MPI_ERR_COUNT"),
    "position": Kind("int", "MPI_Count", counts=True),
    "displacement": Kind("int", "MPI_Aint", counts=True),
    "extent": Kind("MPI_Aint", "MPI_Count", counts=True),
    "address": Kind("MPI_Aint", counts=True),
    "offset": Kind("MPI_Offset", counts=True),
    "view_start": Kind("MPI_Offset", counts=True, constants="DISPLACEMENT_CURRENT"),
    "large_count": Kind("MPI_Count", counts=True, negative="MPI_ERR_COUNT"),
    "data": Kind("void*"),
    "buffer": Kind("void*"),
    **{name: Kind("void*") for name in POINTERS},
    "string": Kind("char*"),
    "strings": Kind("char* {}[]"),
    "string_lists": Kind("char** {}[]"),
    "ranges": Kind("int {}[][3]"),
    "status": Kind("MPI_Status"),
    "...": Kind("{}"),
    "comm": _object("MPI_Comm", "communicator", "Communicator"),
    "group": _object("MPI_Group", "group", "Group"),
    "datatype": _object("MPI_Datatype", "datatype", "Datatype"),
    "committed": _object("MPI_Datatype", "datatype", "Datatype",
                         lookup='committed_from({0}, "{0}")'),
    "op": _object("MPI_Op", "operation", "Operation"),
    "win": _object("MPI_Win", "window", "Window"),
    "info": _object("MPI_Info", "info", "Info"),
    "hints": _object("MPI_Info", "info", "Info", object_type="const Info*",
                     lookup='from_optional({0}, "{0}")'),
    "errhandler": _object("MPI_Errhandler", "error_handler", "ErrorHandler",
                          "mpi/base/error_handler.hpp"),
    "request": Kind("MPI_Request", handle="request"),
    "message": Kind("MPI_Message", handle="message"),
    "file": _object("MPI_File", "file", "File"),
    "session": _object("MPI_Session", "session", "Session"),
    **{name: Kind(f"MPI_{name}") for name in TOOL_HANDLES + ENUMERATIONS},
}

HANDLE_TYPES = sorted({kind.c_type for kind in KINDS.values() if kind.handle})
