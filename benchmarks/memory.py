"""How much memory a process holds, as Linux counts it."""

from pathlib import Path


def megabytes(pid: int, kind: str) -> float:
    """A process's resident memory: VmRSS for now, or VmHWM for its peak. Zero once it has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{kind}:")) * 1024 / 1e6
