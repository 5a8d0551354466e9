"""`eexsim detect`: the published detectors on real light curves, with a report for vetting."""
