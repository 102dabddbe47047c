"""The ranks write interleaved columns of an HDF5 file together, and read rows of it back."""

import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.rank, world.size
with h5py.File("columns.h5", "w", driver="mpio", comm=world) as file:
    for name, layout in (("plain", {}), ("packed", {"chunks": (50, 6), "compression": "gzip"})):
        table = file.create_dataset(name, (200, 12), "f8", **layout)
        with table.collective:
            table[:, rank::ranks] = numpy.sqrt(numpy.arange(2400).reshape(200, 12))[:, rank::ranks]
with h5py.File("columns.h5", "r", driver="mpio", comm=world) as file:
    sums = world.gather([file[name][rank::ranks].sum() for name in ("plain", "packed")])
if rank == 0:
    print("ranks", ranks)
    print("answer", *numpy.ravel(sums))
