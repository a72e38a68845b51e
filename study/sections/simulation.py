"""How simulated people behave."""

from study.sections import Section


class Simulation(Section):
    pass
