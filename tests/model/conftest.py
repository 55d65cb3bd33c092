from tests.trained import stocked

__all__ = ["stocked"]
