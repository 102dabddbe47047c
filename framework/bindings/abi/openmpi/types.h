/* Open MPI's status and handles, for the generated mpi.h. */
#pragma once

typedef struct {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int MPI_internal[3];
} MPI_Status;

typedef struct Open_MPI_Comm* MPI_Comm;
typedef struct Open_MPI_Datatype* MPI_Datatype;
typedef struct Open_MPI_Errhandler* MPI_Errhandler;
typedef struct Open_MPI_File* MPI_File;
typedef struct Open_MPI_Group* MPI_Group;
typedef struct Open_MPI_Info* MPI_Info;
typedef struct Open_MPI_Message* MPI_Message;
typedef struct Open_MPI_Op* MPI_Op;
typedef struct Open_MPI_Request* MPI_Request;
typedef struct Open_MPI_Session* MPI_Session;
typedef struct Open_MPI_Win* MPI_Win;
