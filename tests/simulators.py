from contextlib import contextmanager

from xnavdp.sim.backends import make_simulator


@contextmanager
def simulator_for(backend, locomotion=""):
    """Isaac's process would otherwise last until the tests' own end."""
    simulator = make_simulator(backend, str(locomotion))
    try:
        yield simulator
    finally:
        if backend == "isaac":
            simulator.close()
