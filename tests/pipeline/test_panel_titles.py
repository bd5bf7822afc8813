"""A saved figure wraps the titles of its panels, so that they do not overlap."""

from itertools import pairwise

import matplotlib
import pandas as pd
import pytest

from simreader.experiments import Figure, style
from simreader.figures.save import save


@pytest.mark.parametrize("columns", [2, 3])
def test_long_panel_titles_keep_apart(columns, monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "font.size", 8)
    canvas, grid = style.panels(1, columns, sharey=True)
    for axes in grid.flat:
        axes.set_title("Late bilingual Transformer, primed with double object")
    style.add_legend(canvas, style.line_styles(["transformer"]))
    spec = Figure(study="study", name="figure", notes=(), data="", title="Title")
    save(spec, canvas, pd.DataFrame({"effect": [0]}), "Caption", [])
    canvas.draw_without_rendering()
    boxes = [axes.title.get_window_extent() for axes in grid.flat]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
    assert grid[0, 0].get_title().split()[-2:] == ["double", "object"]
