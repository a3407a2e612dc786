"""What stands for a formula's value, when cells are sorted into series."""

import re
from collections.abc import Mapping

from tftrun.store.cell import Tags

_NAME = re.compile(r"[A-Za-z_][\w.]*+(?!\()")
_PLAIN = re.compile(r"\$\{([\w.]+)\}")
_EVAL = re.compile(r"\$\{eval:\s*['\"](.*)['\"]\s*\}", re.DOTALL)


def formula_texts(tags: Tags, played: Mapping[str, object]) -> dict[str, str]:
    """The text of each formula that follows other keys, with any swept variable that it reads.

    A file's variable is no key of a cell. It counts as the first key that copies it, as `T` does
    in `steps: ${T}`. A formula over other variables alone is a plain value, and is left out.
    """
    copied_by: dict[str, str] = {}
    for key, text in tags.formulas.items():
        if (copy := _PLAIN.fullmatch(text)) and copy[1] not in played:
            copied_by.setdefault(copy[1], key)

    texts = {}
    for key, text in tags.formulas.items():
        names = dict.fromkeys(_NAME.findall(text))
        keys_read = [name for name in names if name in played or name in copied_by]
        if keys_read and key not in copied_by.values():
            variables = [name for name in names if name in tags.axes and name not in keys_read]
            values = [f"{name}={tags.axes[name]}" for name in variables]
            formula = _EVAL.fullmatch(text) or _PLAIN.fullmatch(text)
            texts[key] = " with ".join([formula[1] if formula else text, *values])
    return texts
