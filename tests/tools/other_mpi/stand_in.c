/* Passes for an MPI library, or for an auditor, and does nothing. */
int MPI_Init(void) {
  return 0;
}

unsigned la_version(unsigned version) {
  return version;
}
