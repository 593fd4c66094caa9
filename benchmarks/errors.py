"""Why a suite could not give a figure."""


class BenchmarkError(Exception):
    """A tool is missing, a process failed, or the two sides gave different answers."""
