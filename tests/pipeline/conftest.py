from tests.store.conftest import path, unbroken

__all__ = ["path", "unbroken"]
