"""How the Fortran libraries of Weft and of the other families differ.

Their constants and C types are those of the family's ABI, in abi/NAME/abi.def.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from . import fortran_sizeof

GFORTRAN = "__{}_MOD_{}"
INTEL_FORTRAN = "{}_mp_{}_"


@dataclass(frozen=True)
class Module:
    """What a compiled module leaves to the library. `{}` stands for a kind of handle, as `comm`."""

    name: str
    types: bool = False
    """Whether it defines the types of the handles and of a status."""
    pointer_types: bool = False
    """Whether it has the tables that gfortran makes for C_PTR and C_FUNPTR."""
    equal: tuple[str, ...] = ()
    unequal: tuple[str, ...] = ()
    constants: bool = False
    """Whether it has a variable for each predefined handle."""
    sizeof: dict[str, int] = field(default_factory=dict)
    """The specific procedures of MPI_Sizeof, and their answers."""
    procedures: tuple[str, ...] = ()
    """Those that it has under the names of external procedures."""


@dataclass(frozen=True)
class Family:
    status_size: int
    blocks: dict[str, tuple[str, ...]]
    """The sentinels in each common block."""
    sizeof: dict[str, int]
    """The specific procedures of MPI_Sizeof that are external, and their answers."""
    variables: dict[str, str] = field(default_factory=dict)
    """The sentinels that are variables of a module."""
    spellings: tuple[str, ...] = ("{lower}_",)
    """The symbols for a procedure of mpif.h."""
    descriptors: bool = True
    """Whether mpi_f08 passes buffers with descriptors, and has the large-count forms."""
    f08_synonyms: tuple[tuple[str, str], ...] = ()
    """Patterns and replacements, which give the further symbols for a procedure of mpi_f08."""
    calls_profiled_names: bool = True
    """Whether Fortran's MPI_X calls C's MPI_X. Fortran's PMPI_X always calls C's PMPI_X."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """Its own whole names for the standard's functions."""
    modules: tuple[Module, ...] = ()
    module_spellings: tuple[str, ...] = (GFORTRAN,)
    """The symbols for a module's procedure or variable, with the module's name and its own."""
    handle_types: tuple[str, ...] = ()
    """The whole names of its own types of handle."""
    extensions: dict[str, int] = field(default_factory=dict)
    """Fortran's that the table lacks, less MPIX_, and how many arguments each has in C."""
    extensions_with_buffers: dict[str, int] = field(default_factory=dict)
    handle_synonyms: dict[str, str] = field(default_factory=dict)
    """Further names of predefined handles."""
    constant_prefix: str = ""
    """If given, the variable for a predefined handle also has a BIND(C) name that starts so."""


CALLBACKS = (*(f"{owner}_{what}_fn" for owner in ("comm", "type", "win")
               for what in ("dup", "null_copy", "null_delete")),
             "conversion_fn_null", "conversion_fn_null_c")
EVERY_COMPILERS = ("{lower}_", "{lower}", "{lower}__", "{upper}")
MPICH_BLOCKS = {
    "mpipriv1_": ("BOTTOM", "IN_PLACE", "STATUS_IGNORE"),
    "mpipriv2_": ("STATUSES_IGNORE", "ERRCODES_IGNORE"),
    "mpiprivc_": ("ARGVS_NULL", "ARGV_NULL"),
    "mpifcmb5_": ("UNWEIGHTED",),
    "mpifcmb9_": ("WEIGHTS_EMPTY",),
    "mpifcmba_": ("BUFFER_AUTOMATIC",),
}
# The numeric types as ISO_FORTRAN_ENV names their kinds, and the bytes of each.
BY_BITS = {**{f"int{bits}": bits // 8 for bits in (8, 16, 32, 64)},
           **{f"real{bits}": bits // 8 for bits in (32, 64, 128)},
           **{f"complex{bits}": bits // 4 for bits in (32, 64, 128)}}

WEFT = Family(status_size=8, blocks=MPICH_BLOCKS, sizeof=fortran_sizeof.answers())

MPICH = Family(
    status_size=5, blocks=MPICH_BLOCKS, sizeof={},
    variables={
        "MPIR_F08_MPI_BOTTOM": "BOTTOM",
        "MPIR_F08_MPI_IN_PLACE": "IN_PLACE",
        "MPIR_F08_MPI_STATUS_IGNORE_OBJ": "STATUS_IGNORE",
        "MPIR_F08_MPI_STATUSES_IGNORE_OBJ": "STATUSES_IGNORE",
        **{spelling.format("mpi_f08_link_constants", f"mpi_{name.lower()}"): name
           for spelling in (GFORTRAN, INTEL_FORTRAN)
           for name in ("ARGV_NULL", "ARGVS_NULL", "ERRCODES_IGNORE", "UNWEIGHTED", "WEIGHTS_EMPTY",
                        "BUFFER_AUTOMATIC")}},
    spellings=EVERY_COMPILERS,
    # Version 4.0 has its own names for the large-count forms, and Intel's one for MPI_Free_mem.
    f08_synonyms=((r"_c(_f08|_f08ts)_$", r"\1_large_"), ("_free_mem_f08ts_", "_free_mem_f08_"),
                  ("^(pmpix?)_", r"\1r_")),
    synonyms={f"MPI_Delete_error_{what}": f"Remove_error_{what}"
              for what in ("class", "code", "string")},
    modules=(
        Module("mpi_constants", types=True, equal=("{}eq",), unequal=("{}neq",)),
        Module("mpi_sizeofs", sizeof={
            f"{name}{shape}": size for shape in ("", "v") for name, size in dict(
                ch=1, cx=8, d=8, i=4, l=4, r=4,  # until version 4.1
                ch1=1, cx8=8, cx16=16, i1=1, i2=2, i4=4, i8=8, l4=4, r4=4, r8=8).items()}),
        Module("mpi_f08_types", types=True,
               equal=("mpi_{}_eq", "mpi_{}_f08_eq_f", "mpi_{}_f_eq_f08"),
               unequal=("mpi_{}_neq", "mpi_{}_f08_neq_f", "mpi_{}_f_neq_f08",
                        "mpi_{}_f08_ne_f", "mpi_{}_f_ne_f08"),
               sizeof={"character": 1, "logical": 4,
                       **{f"x{name}": size for name, size in BY_BITS.items()}},
               procedures=("status_f082f", "status_f2f08")),
        Module("mpi_c_interface_types", pointer_types=True),
        Module("mpi_f08_compile_constants", constants=True),
        Module("mpi_f08_callbacks", procedures=CALLBACKS)),
    module_spellings=(GFORTRAN, INTEL_FORTRAN),
    handle_types=("MPIX_Stream",),
    extensions=dict(
        Comm_get_stream=3, Comm_test_threadcomm=2, Query_cuda_support=0,
        Query_hip_support=0, Query_ze_support=0, Request_is_complete=1, GPU_query_support=2,
        Start_progress_thread=1, Stop_progress_thread=1, Stream_comm_create=3,
        Stream_comm_create_multiplex=4, Stream_create=2, Stream_free=1, Stream_progress=1,
        Threadcomm_finish=1, Threadcomm_free=1, Threadcomm_init=3, Threadcomm_start=1,
        Wait_enqueue=2, Waitall_enqueue=3, Win_create_notify=2, Win_free_notify=1, Win_get_notify=3,
        Win_get_notify_request=4, Win_set_notify=3),
    extensions_with_buffers=dict(
        Allreduce_enqueue=6, Get_notify=9, Info_set_hex=4, Irecv_enqueue=7, Isend_enqueue=7,
        Put_notify=9, Recv_enqueue=7, Send_enqueue=6, Stream_irecv=9, Stream_isend=9, Stream_recv=9,
        Stream_send=8))

# Version 5 has moved the types and their operators to a module that `mpi` uses too.
OPEN_MPI_TYPES = Module("mpi_types", types=True, equal=("ompi_{}_op_eq",),
                        unequal=("ompi_{}_op_ne",))
OPEN_MPI = Family(
    status_size=6,
    blocks={f"mpi_fortran_{name.lower()}_": (name,)
            for name in ("BOTTOM", "IN_PLACE", "STATUS_IGNORE", "STATUSES_IGNORE", "ARGV_NULL",
                         "ARGVS_NULL", "ERRCODES_IGNORE", "UNWEIGHTED", "WEIGHTS_EMPTY")},
    sizeof={f"{name}_{f'r{rank}' if rank else 'scalar'}": size for rank in range(16)
            for name, size in dict(BY_BITS, character=1, logical=4).items()},
    spellings=(*EVERY_COMPILERS, "{name}_f", "{name}_f08"),
    descriptors=False,
    # Its profilers count on that: they have wrappers of their own for Fortran.
    calls_profiled_names=False,
    modules=(OPEN_MPI_TYPES,
             replace(OPEN_MPI_TYPES, name="mpi_f08_types", pointer_types=True, constants=True),
             Module("mpi_f08_callbacks", procedures=CALLBACKS)),
    handle_synonyms={"MPI_CXX_COMPLEX": "MPI_CXX_FLOAT_COMPLEX",
                     **{f"MPI_{sign}INT{bits}": f"MPI_{sign}INT{bits}_T"
                        for sign in ("", "U") for bits in (8, 16, 32, 64)}},
    constant_prefix="ompi_f08_")

FAMILIES = {"weft": WEFT, "mpich": MPICH, "openmpi": OPEN_MPI}
