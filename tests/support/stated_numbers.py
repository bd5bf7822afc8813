"""Finds the numbers of a sentence that a table of estimates does not have."""

import re

import numpy as np

_NUMBER = r"(?<![\w.])−?(?:\d[\d,]*\d|\d)?\.?\d+(?:e[−+]\d+)?"
_NUMERIC = ["estimate", "ci_low", "ci_high", "se", "t", "f", "f_df", "df", "p", "p_adjusted"]
_QUOTED = ["formula", "adjustment", "statement", "unit", "averaged_over"]


def numbers_not_in(estimates, text, names=()):
    """Return the text's numbers that are no cell when that is rounded, and are in none of `names`.

    A count of cases must be no more than the table has rows.
    """
    quoted = [str(cell).replace("`", "") for cell in estimates[_QUOTED].stack().dropna().unique()]
    for words in sorted([*names, *quoted, "95% CI"], key=len, reverse=True):
        text = re.sub(re.escape(words), " ", text, flags=re.IGNORECASE)
    cells = estimates[_NUMERIC].to_numpy(float).ravel()
    p_values = estimates[["p", "p_adjusted"]].to_numpy(float)

    missing = []
    for match in re.finditer(rf"(in (?:\d+ of|all|\w+ of the) |[<>] )?({_NUMBER})", text):
        before, written = match[1] or "", match[2]
        number = float(written.replace("−", "-").replace(",", ""))
        digits, _, exponent = written.replace("−", "-").partition("e")
        last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
        if before.startswith("in"):
            is_there = number <= len(estimates)
        elif before:
            is_there = np.any(p_values < number if "<" in before else p_values > number)
        else:
            is_there = np.any(abs(cells - number) <= 0.501 * last_place)
        if not is_there:
            missing.append(written)
    return missing
