import rich.console

from eexsim.core.progress import progress_bar


def test_a_notebook_gets_one_line_and_a_pipe_nothing(capsys, monkeypatch):
    def count():
        with progress_bar("Reading", 1000) as advance:
            for _ in range(1000):
                advance(1)
        return capsys.readouterr().err

    assert not count().strip()
    monkeypatch.setattr(rich.console, "_is_jupyter", lambda: True)
    assert count() == "".join(f"\rReading {percent}%" for percent in range(101)) + "\n"
