import pandas as pd

from eexsim.report.charts import chart
from eexsim.report.page import Page


def test_a_chart_is_drawn_only_when_it_is_wanted():
    drawn = []

    @chart(1, 2, percent="y")
    def lines(panels, name):
        drawn.append(name)
        for panel in panels:
            panel.plot([0, 0.25], label=name)

    page = Page("Lines")
    for name in ("first", "second"):
        page.figure(lines(name), name, "")
    assert not page.preview() and not drawn
    figure = page.get_figure("second")
    assert drawn == ["second"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["second"]
    assert [panel.yaxis.get_major_formatter()(0.125) for panel in figure.axes] == ["12.5%"] * 2
    assert page.html().count("data:image/png") == 2


def test_a_notebook_shows_the_first_table_as_the_page_does():
    page = Page("Shares")
    page.table(pd.DataFrame({"name": ["<b>"], "z": 0.123, "n": 1200}), "<i>", ".1%")
    page.table(pd.DataFrame({"later": [1]}))
    shown = page.preview()
    assert all(text in shown for text in ("&lt;b&gt;", "&lt;i&gt;", "Redshift", "12.3%", "1,200"))
    assert "Later" not in shown
