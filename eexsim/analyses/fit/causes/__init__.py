"""Physical models of an excess, fitted on top of the smooth rise and compared.

A companion's separation may be 3e10 to 1e14 cm, at any angle. Circumstellar matter may have 0.001
to 0.3 Msun within 1e10 to 1e14 cm. Shells, clumps and mixing range over their grid. A model *fits*
if its mean squared pull in the first days is below 2, and its evidence is 20 times that of a smooth
rise. A user's own models are not interpolated, and may be off in flux and timing but not in colour.
"""
