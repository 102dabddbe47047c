"""Solves Poisson's equation by finite elements, on a mesh that is partitioned among the ranks."""

import ufl
from dolfinx import fem, mesh
from dolfinx.fem.petsc import LinearProblem
from mpi4py import MPI

world = MPI.COMM_WORLD
square = mesh.create_unit_square(world, 12, 12)
space = fem.functionspace(square, ("Lagrange", 1))
u, v, x = ufl.TrialFunction(space), ufl.TestFunction(space), ufl.SpatialCoordinate(square)
solution = LinearProblem((ufl.dot(ufl.grad(u), ufl.grad(v)) + u * v) * ufl.dx, x[0] * v * ufl.dx,
                         petsc_options_prefix="square_", petsc_options={"ksp_rtol": 1e-12}).solve()
energy = world.allreduce(fem.assemble_scalar(fem.form(solution**2 * ufl.dx)))
if world.rank == 0:
    print("ranks", world.size)
    print("answer", energy)
