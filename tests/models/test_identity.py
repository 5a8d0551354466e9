"""The built-in grid's identity stands for its numbers, and not for the text of its code.

If a change to the physics fails these tests, give the grid a new identity in models/load.py.
"""

import numpy as np
import pytest

from eexsim.models import load
from eexsim.models.load import load_counterparts, load_grid

IDENTITY = "0c1cb90c35cb8abe5af96c42ec815dc4f45bb691bf43fc902c553ab71a0e1446"
MODELS = {
    "clump": (51.6450306769, 3.9767870742),
    "companion": (52.8957879881, 4.3086841713),
    "double_detonation": (53.1482101972, 3.9660329837),
    "nickel": (53.1724182050, 3.7797461813),
}
COUNTERPARTS = {
    "clump": (51.6050944241, 3.8945238611),
    "companion": (52.7392288126, 4.0728507031),
    "double_detonation": (53.1216629592, 3.9984223451),
    "nickel": (53.1724182050, 3.9336872611),
}


@pytest.mark.parametrize(
    ("grid", "expected"), [(load_grid, MODELS), (load_counterparts, COUNTERPARTS)]
)
def test_the_spectra_are_those_of_the_identity(grid, expected):
    """The total flux, and a randomly weighted mean that sees every faint epoch and wavelength."""
    grid = grid("builtin")
    flux = grid.seds.flux.astype(float)
    level = np.arcsinh(1e6 * flux / flux.max())
    for family, rows in grid.table.groupby("family").indices.items():
        weights = np.random.RandomState(0).uniform(size=level[rows].shape)
        found = np.log(flux[rows].sum()), (level[rows] * weights).mean()
        assert found == pytest.approx(expected[family], abs=2e-6)


def test_the_labels_are_those_of_the_identity():
    grid = load_grid("builtin")
    assert grid.checksum == IDENTITY
    classes = grid.table["magee_class"].value_counts().to_dict()
    assert classes == {"no_excess": 186, "shoulder": 141, "bump": 95}
    assert list(grid.table[["label_muller_bravo", "label_magee"]].sum()) == [156, 236]
    assert grid.table["excess_share"].sum() == pytest.approx(27.441992, rel=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [("[physics]", "# a note\n[physics]", True), ("= 6000", "= 6001", False)],
)
def test_only_other_parameters_give_another_identity(tmp_path, monkeypatch, old, new, same):
    shipped, edited = load._builtin_recipe()[0], tmp_path / "builtin.toml"
    edited.write_text(load.BUILTIN_FILE.read_text().replace(old, new))
    monkeypatch.setattr(load, "BUILTIN_FILE", edited)
    assert (load._builtin_recipe()[0] == shipped) is same
