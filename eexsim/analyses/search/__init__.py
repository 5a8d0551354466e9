"""`eexsim detect`: the published detectors on real light curves, with a report for vetting."""

MAX_FIGURES = 12  # candidates whose light curves are saved for papers
