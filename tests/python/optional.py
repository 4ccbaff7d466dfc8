"""Libraries that some Pythons have no build of. Each is None there."""

try:
    import polars as pl
except ModuleNotFoundError:
    pl = None
