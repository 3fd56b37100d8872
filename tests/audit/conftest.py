from tests.upkeep.conftest import clock, disk, ledger, local, opened

__all__ = ["clock", "disk", "ledger", "local", "opened"]
