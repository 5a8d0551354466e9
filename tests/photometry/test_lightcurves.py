import numpy as np
import pandas as pd
import pytest

from eexsim.core.errors import EexsimError
from eexsim.photometry.lightcurves import LightCurves, Source, flux_to_magnitude, magnitude_to_flux

META = pd.DataFrame({"name": ["a", "empty", "c"]})
MJD = 59000 + np.array([2.0, 1e-6, 1.0, 0.0])


@pytest.fixture
def batch():
    bands = ["ztfr", "ztfg", "ztfg", "ztfr"]
    return LightCurves.from_rows(META, [2, 0, 2, 0], MJD, bands, [4, 2, 3, 1], 1.0)


def test_rows_are_sorted_and_times_keep_their_precision(batch):
    assert batch.n_points.tolist() == [2, 0, 2]
    assert batch.flux.tolist() == [1, 2, 3, 4]
    assert batch.mjd.tolist() == sorted(MJD)


def test_taking_and_keeping(batch):
    assert batch.take([2, 0]).flux.tolist() == [3, 4, 1, 2]
    assert (len(batch.take([])), len(batch.take(1))) == (0, 1)
    assert batch.keep_rows(batch.flux > 1).n_points.tolist() == [1, 0, 2]


def test_concatenation_keeps_each_rows_band(batch):
    other = LightCurves.from_rows(META[:1], 0, [1.0], "lsstg", [5], 1.0)
    frame = LightCurves.concatenate([batch, other]).to_frame()
    assert frame["band"].tolist() == ["ztfr", "ztfg", "ztfg", "ztfr", "lsstg"]


@pytest.mark.parametrize(("owner", "flux", "error"), [(3, 1, 1), (0, np.nan, 1), (0, 1, 0)])
def test_bad_rows_are_refused(owner, flux, error):
    with pytest.raises(EexsimError):
        LightCurves.from_rows(META, owner, [1.0], "ztfg", flux, error)


def test_fluxes_are_ab_microjansky():
    assert magnitude_to_flux(0) == pytest.approx(3631e6, rel=1e-4)
    assert np.isnan(flux_to_magnitude(-1))


def test_sources_follow_their_rows_and_an_arbitrary_scale_gives_way():
    sources = [Source("ztf"), Source("kepler", calibrated=False)]
    meta = pd.DataFrame({"name": ["mixed", "alone"]})
    batch = LightCurves.from_rows(
        meta, [0, 0, 1], [2, 1, 3], "ztfg", [20, 10, 30], 1, source=[0, 1, 1], sources=sources
    )
    plain = LightCurves.from_rows(meta[:1], 0, [5], "ztfg", [50], 1)
    joined = LightCurves.concatenate([plain, batch]).take([1, 2, 0])
    assert [joined.sources[k].name for k in joined.source] == ["kepler", "ztf", "kepler", ""]
    assert joined.calibrated.tolist() == [False, True, False, True]
    assert joined.on_one_scale().flux.tolist() == [20, 30, 50]


def test_a_supernova_by_its_name():
    meta = pd.DataFrame({"name": ["ZTF18abxxssh", "7"]})
    curves = LightCurves.from_rows(meta, [0, 1, 1], [59000.0, 59001, 59002], "ztfg", [1, 2, 3], 1)
    assert list(curves) == ["ZTF18abxxssh", "7"] and "7" in curves
    assert list(curves["7"].flux) == [2, 3] and len(curves["ZTF18abxxssh"]) == 1
    with pytest.raises(KeyError, match="There are ZTF18abxxssh, 7"):
        curves["8"]
    with pytest.raises(TypeError, match="`take`"):
        curves[0]
