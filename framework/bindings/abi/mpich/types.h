/* MPICH's status and handles, for the generated mpi.h. */
#pragma once

typedef struct {
  int MPI_internal[2];
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
} MPI_Status;

typedef int MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Group, MPI_Info, MPI_Message, MPI_Op,
    MPI_Request, MPI_Session, MPI_Win;
typedef struct MPICH_File* MPI_File;
