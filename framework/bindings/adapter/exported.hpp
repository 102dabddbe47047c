// Functions that are not in the table, with their twins for profilers.
#pragma once

/// Defines PMPI_name with the body that follows, and MPI_name as its weak alias.
#define WEFT_CALL(result, name, parameters)                   \
  [[gnu::visibility("default"), gnu::weak,                    \
    gnu::alias("PMPI_" #name)]] result MPI_##name parameters; \
  [[gnu::visibility("default")]] result PMPI_##name parameters
