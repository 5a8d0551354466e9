"""These tests write a dozen reports, whose figures need not be rendered twice."""

import pytest

from eexsim.report.page import Page


@pytest.fixture(scope="module", autouse=True)
def _small_figures():
    figure = Page.figure

    def embed_only(page, drawn, name, caption, for_paper=True):
        figure(page, drawn, name, caption, for_paper=False)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Page, "figure", embed_only)
        yield
