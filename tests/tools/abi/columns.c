/* Each rank writes a column of an HDF5 dataset, and reads its neighbour's back. */
#include <hdf5.h>
#include <stdio.h>

enum { rows = 1000 };

static hid_t column_of(hid_t space, int rank) {
  const hsize_t start[] = {0, (hsize_t)rank};
  const hsize_t count[] = {rows, 1};
  H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
  return space;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  const hid_t together = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_dxpl_mpio(together, H5FD_MPIO_COLLECTIVE);
  const hsize_t shape[] = {rows, (hsize_t)ranks};
  const hid_t table = H5Screate_simple(2, shape, NULL);
  const hid_t column = H5Screate_simple(1, shape, NULL);

  int values[rows];
  for (int row = 0; row < rows; ++row) {
    values[row] = rank * rows + row;
  }
  hid_t file = H5Fcreate("columns.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  hid_t set =
      H5Dcreate(file, "table", H5T_NATIVE_INT, table, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Dwrite(set, H5T_NATIVE_INT, column, column_of(table, rank), together, values);
  H5Dclose(set);
  H5Fclose(file);

  const int neighbour = (rank + 1) % ranks;
  file = H5Fopen("columns.h5", H5F_ACC_RDONLY, access);
  set = H5Dopen(file, "table", H5P_DEFAULT);
  H5Dread(set, H5T_NATIVE_INT, column, column_of(table, neighbour), together, values);
  int right = 0;
  for (int row = 0; row < rows; ++row) {
    right += values[row] == neighbour * rows + row;
  }
  printf("%d right\n", right);
  H5Dclose(set);
  H5Fclose(file);
  H5Pclose(access);
  return MPI_Finalize();
}
