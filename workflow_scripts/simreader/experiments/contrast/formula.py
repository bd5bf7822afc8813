"""The default formula of a contrast."""

from collections.abc import Sequence

import pandas as pd


def default_formula(data: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """`effect ~ architecture * log_size + (architecture + log_size | item) + (1 | model)`.

    Terms that these rows cannot inform are left out. All items share each trained model, so without
    `(1 | model)` chance differences between models count as effects.
    """
    varying = [each for each in ("architecture", "log_size") if data[each].nunique() > 1]
    widths = {"architecture": data["architecture"].nunique() - 1, "log_size": 1}
    slopes = 1 + sum(widths[each] for each in varying)
    coefficients = (1 + widths["architecture"]) * (2 if "log_size" in varying else 1)
    models = data["model"].nunique()
    fixed = [" * ".join(varying), *(each for each in covariates if data[each].nunique() > 1)]
    terms = list(filter(None, fixed)) or ["1"]
    if models > 1 and data["item"].nunique() > 1:
        terms.append(f"({' + '.join(varying) if varying and models > slopes else '1'} | item)")
        if models > coefficients:
            terms.append("(1 | model)")
    return f"effect ~ {' + '.join(terms)}"
