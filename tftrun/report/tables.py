"""Tables as people read them."""

from typing import Any

import pandas as pd

from tftrun.theory.intervals import Estimate


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Every value as text. Columns `x`, `x_low` and `x_high` become one, `x ± radius`."""
    columns = {}
    for name in table:
        if {f"{name}_low", f"{name}_high"} <= set(table):
            triples = table[[name, f"{name}_low", f"{name}_high"]].to_numpy(dtype=float)
            columns[name] = ["" if pd.isna(t[0]) else str(Estimate(*t)) for t in triples]
        elif not (name.endswith(("_low", "_high")) and name.rpartition("_")[0] in columns):
            columns[name] = [_text(value) for value in table[name]]
    return pd.DataFrame(columns)


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"
    return str(value)
