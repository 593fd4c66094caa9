from tests.store.conftest import add, local, settings, store

__all__ = ["add", "local", "settings", "store"]
