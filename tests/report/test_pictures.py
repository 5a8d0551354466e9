from eexsim.report import pictures
from eexsim.report.style import new_figure


def slopes(count):
    for slope in range(count):
        figure, panel = new_figure(size=(2, 1.5))
        panel.plot([0, 1], [0, slope])
        yield figure


def test_workers_give_the_same_pictures_in_the_same_order(monkeypatch):
    for_paper = [False, True, False, False]
    alone = pictures.render_many(slopes(4), for_paper)
    monkeypatch.setattr(pictures, "_FIGURES_PER_WORKER", 1)
    shared = pictures.render_many(slopes(4), for_paper)
    assert [picture.png for picture in shared] == [picture.png for picture in alone]
    assert len({picture.png for picture in shared}) == 4
    assert [picture.pdf is not None for picture in shared] == for_paper
