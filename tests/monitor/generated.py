"""A generated four-site line, where site 2 always reads vdd high and lots differ."""

import numpy as np
import polars as pl


def parts(seed, lots=1, size=400, low_site=None, first_id=0):
    """`low_site` reads idd two deviations low."""
    random, count = np.random.default_rng(seed), lots * size
    site, lot = np.arange(count) % 4 + 1, np.arange(count) // size
    vdd, idd, leak = random.normal(size=(3, count)) + random.normal(0, 0.2, (3, lots))[:, lot]
    good = idd + 0.3 * random.normal(size=count) < 1.7
    return pl.DataFrame(
        {
            "serial": [f"{number:06}" for number in range(first_id, first_id + count)],
            "lot": [f"L{seed}-{number}" for number in lot],
            "site": site,
            "vdd": 1.8 + 0.01 * (vdd + 0.8 * (site == 2)),
            "idd": 40 + 2 * (idd - 2 * (site == (low_site or 0))),
            "leak": np.exp(leak),
            "result": np.where(good, "PASS", "FAIL"),
        }
    )
