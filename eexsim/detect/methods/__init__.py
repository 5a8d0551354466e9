"""One module per detector. Each gives a `Verdict` on a `Sample`."""
