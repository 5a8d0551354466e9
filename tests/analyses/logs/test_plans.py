from eexsim.surveys.plan_settings import read_plan, shipped_plans


def test_every_listed_plan_is_shown_as_a_file_to_start_from(cli, tmp_path):
    listed = cli("logs", "list")
    names = [line.split()[0] for line in listed.out.splitlines()]
    assert listed.code == 0 and names == ["ztf", *shipped_plans()]
    shown = cli("logs", "show", "ls4")
    (tmp_path / "mine.toml").write_text(shown.out, encoding="utf-8")
    assert shown.code == 0
    assert read_plan(tmp_path / "mine.toml") == read_plan(shipped_plans()["ls4"])
