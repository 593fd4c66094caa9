"""A process's memory on Linux: how much it holds, and how it gets more."""

from pathlib import Path


def megabytes(pid: int, kind: str) -> float:
    """A process's resident memory: VmRSS for now, or VmHWM for its peak. Zero once it has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{kind}:")) * 1024 / 1e6


def warm_allocator() -> None:
    """Put glibc's allocator in the state that a long-running process reaches.

    Until it has freed a large block, it returns each temporary array's pages to the kernel. That slows
    NumPy code up to threefold, so a time would depend on what had run before it.
    """
    bytes(30 * 2**20)
