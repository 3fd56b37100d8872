from tests.upkeep.conftest import clock, ledger, local, opened

__all__ = ["clock", "ledger", "local", "opened"]
