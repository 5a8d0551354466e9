import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

from eexsim.core.cosmology import Cosmology


@pytest.mark.parametrize(("h0", "omega_m"), [(70, 0.3), (67.4, 0.315)])
def test_agrees_with_astropy(h0, omega_m):
    ours, theirs = Cosmology(h0=h0, omega_m=omega_m), FlatLambdaCDM(h0, omega_m)
    z = np.geomspace(1e-3, 2, 20)
    np.testing.assert_allclose(ours.distance_modulus(z), theirs.distmod(z).value, atol=1e-6)
    np.testing.assert_allclose(ours.comoving_volume(z), theirs.comoving_volume(z).value, rtol=1e-6)
    shell = 4 * np.pi * theirs.differential_comoving_volume(z).value
    np.testing.assert_allclose(ours.volume_per_redshift(z), shell, rtol=1e-6)
