"""Generated STDF V4, for the tests, the benchmarks and the sample data. Each method gives one record."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

PASSED, ABORTED, FAILED, NO_VERDICT = 0, 0x04, 0x08, 0x10
Limits = tuple[float | None, float | None]


def _text(text: str) -> bytes:
    return bytes([len(text.encode())]) + text.encode()


@dataclass(frozen=True)
class Writer:
    """`order` is "<" or ">", as in `struct`."""

    order: str = "<"

    def pack(self, layout: str, *values: float) -> bytes:
        return struct.pack(self.order + layout, *values)

    def record(self, kind: int, subkind: int, body: bytes) -> bytes:
        return self.pack("HBB", len(body), kind, subkind) + body

    def start(self, lot: str = "L1") -> bytes:
        """The FAR and the MIR."""
        far = self.record(0, 10, bytes([2 if self.order == "<" else 1, 4]))
        mir = self.pack("IIB", 0, 0, 1) + b"P  \xff\xff " + _text(lot) + _text("generated") * 4
        return far + self.record(1, 10, mir)

    def mrr(self) -> bytes:
        return self.record(1, 20, self.pack("I", 0))

    def wir(self, wafer: str, head: int = 1) -> bytes:
        return self.record(2, 10, self.pack("BBI", head, 255, 0) + _text(wafer))

    def wrr(self, wafer: str, head: int = 1) -> bytes:
        return self.record(2, 20, self.pack("BB6I", head, 255, 0, 0, *[2**32 - 1] * 4) + _text(wafer))

    def pmr(self, index: int, name: str) -> bytes:
        return self.record(1, 60, self.pack("HH", index, 0) + _text("") * 2 + _text(name))

    def pir(self, site: int = 1, head: int = 1) -> bytes:
        return self.record(5, 10, bytes([head, site]))

    def prr(
        self, part: str, flags: int = PASSED, site: int = 1, head: int = 1, die: Sequence[int] = (-32768,) * 2
    ) -> bytes:
        bin_number = 2 if flags & FAILED else 1
        fields = self.pack("BBBHHHhhI", head, site, flags, 0, bin_number, bin_number, *die, 0)
        return self.record(5, 20, fields + _text(part))

    def ptr(
        self,
        number: int,
        result: float,
        text: str = "",
        limits: Limits | None = None,
        unit: str = "",
        *,
        site: int = 1,
        head: int = 1,
        flags: tuple[int, int] = (0, 0),
        options: int = 0,
        scale: int = 0,
    ) -> bytes:
        """Without `limits`, the record ends at its text. `options` are further bits of OPT_FLAG."""
        body = self.pack("IBBBBf", number, head, site, *flags, result) + _text(text)
        if limits:
            body += self._limits(limits, options, scale) + _text(unit)
        return self.record(15, 10, body)

    def mpr(
        self,
        number: int,
        results: Sequence[float],
        text: str = "",
        limits: Limits | None = None,
        unit: str = "",
        pins: Sequence[int] = (),
        *,
        site: int = 1,
        flags: tuple[int, int] = (0, 0),
    ) -> bytes:
        body = self.pack("IBBBBHH", number, 1, site, *flags, len(pins), len(results))
        body += bytes((len(pins) + 1) // 2) + self.pack(f"{len(results)}f", *results) + _text(text)
        if limits:
            body += self._limits(limits, 0, 0) + self.pack(f"ff{len(pins)}H", 0, 0, *pins) + _text(unit)
        return self.record(15, 15, body)

    def _limits(self, limits: Limits, options: int, scale: int) -> bytes:
        low, high = limits
        options |= 0x0E | 0x40 * (low is None) | 0x80 * (high is None)
        return _text("") + self.pack("Bbbbff", options, scale, scale, scale, low or 0, high or 0)


def lot(
    parts: int, tests: Sequence[tuple[str, float, float, str]], seed: int = 0, sites: int = 4
) -> Iterator[bytes]:
    """Wafers of 30 by 30 dies, each of which stops at its first failure. A test is (text, low, high, unit).

    Limits stand only in a test's first record. About one part in twenty breaks one.
    """
    writer, random = Writer(), np.random.default_rng(seed)
    lows, highs = np.array([test[1:3] for test in tests]).T
    yield writer.start(f"GENERATED{seed}")
    logged = set()
    for first in range(0, parts, sites):
        wafer, die = divmod(first, 900)
        if die == 0:
            yield writer.wir(f"W{wafer + 1:02}")
        spread = np.where(random.random((sites, len(tests))) < 0.08 / len(tests), 1, 0.1)
        results = (lows + highs) / 2 + (highs - lows) * spread * random.normal(size=spread.shape)
        testing = list(range(sites))
        records = [writer.pir(site) for site in testing]
        for at, (text, low, high, unit) in enumerate(tests):
            for site in list(testing):
                result, limits = results[site, at], None if at in logged else (low, high)
                flags = (0 if low <= result <= high else 0x80, 0)
                records.append(writer.ptr(100 + 10 * at, result, text, limits, unit, site=site, flags=flags))
                logged.add(at)
                if flags[0]:
                    testing.remove(site)
        for site in range(sites):
            flag = PASSED if site in testing else FAILED
            records.append(writer.prr(str(die + site + 1), flag, site, die=divmod(die + site, 30)))
        yield b"".join(records)
        if die + sites >= 900 or first + sites >= parts:
            yield writer.wrr(f"W{wafer + 1:02}")
    yield writer.mrr()
