"""Sends a pulse along a waveguide, whose cell is divided among the ranks."""

import meep

guide = meep.Block(meep.Vector3(meep.inf, 1, meep.inf), material=meep.Medium(epsilon=9))
pulse = meep.Source(meep.GaussianSource(0.2, fwidth=0.5), meep.Ez, meep.Vector3(-2))
cell = meep.Simulation(cell_size=meep.Vector3(8, 4), resolution=8, geometry=[guide],
                       sources=[pulse], boundary_layers=[meep.PML(1)])
cell.run(until=18)
field = cell.get_array(meep.Ez, center=meep.Vector3(), size=meep.Vector3(6, 2))
if meep.am_master():
    print("ranks", meep.count_processors())
    print("answer", (field**2).sum(), field.max())
