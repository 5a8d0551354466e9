import numpy as np

from eexsim.report import sketches
from eexsim.report.pictures import render
from eexsim.report.sketches import Line, Panel, Sketch, error_bars


def slope(k):
    """Sketches that differ in every part, in two layouts."""
    x = np.arange(3.0 + k)
    lines = [Line(x, k * x, {"marker": "o"}), error_bars(x, k * x, 0.1 * x, "k")]
    box = (0.1, 0.2, 0.5, 0.4 if k == 2 else 0.7)
    panel = Panel(box, (0, 3 + k), (0, 10 ** (5 - k)), "$x^$" * (k % 2), f"y{k}", lines)
    panel.key, panel.key_at, panel.shaded = {f"k = {k}": {"color": "r"}}, (0.7, 0.8), [(0, k)]
    return Sketch(f"slope {k}", [panel])


def test_reused_axes_and_workers_give_the_pictures_of_new_figures(monkeypatch):
    slopes = [slope(k) for k in range(5)]
    fresh = [render(sketch.figure(), for_paper=True).png for sketch in slopes]
    assert len(set(fresh)) == 5
    monkeypatch.setattr(sketches, "_PER_WORKER", 1)
    for jobs in (1, 2):
        pictures = sketches.render_sketches(slopes, jobs)
        assert [picture.png for picture in pictures] == fresh
        assert all(picture.pdf.startswith(b"%PDF") for picture in pictures)
