"""Lists and numbers, as a diagnosis's sentences give them."""

import math


def first_few(names: list[str], most: int = 5) -> str:
    """Such as "a, b, c and 4 more"."""
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


def total(value: float) -> str:
    return f"{value:,.1f}" if abs(value) >= 1000 else f"{value:.4g}"


def from_to(before: float, after: float) -> str:
    """Such as "from 10.1 to 12.0", with the digits that show the difference."""
    difference = abs(after - before)
    if not 1e-6 < difference < 1e12:
        return f"from {before:.3g} to {after:.3g}"
    decimals = max(1 - math.floor(math.log10(difference)), 0)
    return f"from {before:z,.{decimals}f} to {after:z,.{decimals}f}"
