"""The ranks write interleaved columns of netCDF files together, through HDF5 and PnetCDF."""

import netCDF4
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.rank, world.size
sums = []
for kind in ("NETCDF4", "NETCDF3_64BIT_DATA"):
    with netCDF4.Dataset(f"{kind}.nc", "w", parallel=True, format=kind) as file:
        file.createDimension("time", None)
        file.createDimension("place", 120)
        heights = file.createVariable("heights", "f8", ("time", "place"))
        heights.set_collective(True)
        for time in range(8):
            heights[time, rank::ranks] = numpy.sqrt(numpy.arange(120) + time)[rank::ranks]
    with netCDF4.Dataset(f"{kind}.nc", parallel=True) as file:
        file["heights"].set_collective(True)
        sums += world.allgather(file["heights"][rank::ranks].sum())
if rank == 0:
    print("ranks", ranks)
    print("answer", *sums)
