"""Solves Poisson's equation on a grid, by algebraic multigrid and by MUMPS's factorisation."""

from petsc4py import PETSc

grid = PETSc.DMDA().create([24, 24], stencil_width=1)
matrix = grid.createMatrix()
(left, right), (bottom, top) = grid.getRanges()
for x in range(left, right):
    for y in range(bottom, top):
        row, column = PETSc.Mat.Stencil(), PETSc.Mat.Stencil()
        row.index = (x, y)
        for place in ((x, y), (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)):
            if 0 <= min(place) and max(place) < 24:
                column.index = place
                matrix.setValueStencil(row, column, 4 if place == (x, y) else -1)
matrix.assemble()
solution, load = matrix.createVecs()
load.set(1)

PETSc.Sys.Print("ranks", PETSc.COMM_WORLD.size)
for method, preconditioner in (("cg", "gamg"), ("preonly", "lu")):
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType(method)
    solver.setTolerances(rtol=1e-12)
    solver.getPC().setType(preconditioner)
    solver.getPC().setFactorSolverType("mumps")
    solver.solve(load, solution)
    PETSc.Sys.Print("answer", solver.getIterationNumber(), solution.norm(), solution.max()[1])
