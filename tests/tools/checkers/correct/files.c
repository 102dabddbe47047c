/* Reading and writing files. */
#include "parts.h"

void files(void) {
  EACH_COUNT(count) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_Datatype own;
    MPI_Type_create_resized(MPI_INT, 0, ranks * sizeof(int), &own);
    MPI_Type_commit(&own);
    MPI_File_set_view(file, rank * sizeof(int), MPI_INT, own, turn % 2 ? "external32" : "native",
                      MPI_INFO_NULL);
    int* unset = fresh(count);
    MPI_File_write_at(file, 0, unset, count, MPI_INT, MPI_STATUS_IGNORE);
    free(unset);
    int* out = filled(count, rank);
    MPI_File_write_at_all(file, 0, out, count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_File_iwrite_at(file, 0, out, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(out);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_sync(file);

    int* in = NULL;
    MPI_File_read_at_all(file, 0, in = fresh(count), count, MPI_INT, MPI_STATUS_IGNORE);
    expect_and_free(in, count, 1, rank);
    /* The file ends before the memory does. */
    MPI_File_read_at(file, 0, in = fresh(count), count + 100, MPI_INT, MPI_STATUS_IGNORE);
    expect_and_free(in, count, 1, rank);
    MPI_Datatype gapped = every_other(count);
    MPI_File_iread_at(file, 0, in = fresh(2 * count - 1), 1, gapped, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_and_free(in, count, 2, rank);
    MPI_Type_free(&gapped);
    MPI_Type_free(&own);
    MPI_File_close(&file);
  }
}
