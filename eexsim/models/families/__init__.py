"""The families of excesses that come with eexsim. `eexsim.models.family` has their contract.

No physical model is exact. Each may be off by 25% in flux, and by 1.1 d in its *lead*, the time
from its explosion until the smooth rise passes 10% of the peak. Extra light without a supernova of
its own has a lead of 4.5 d, and stands beside a peak of -19.3 mag.
"""
