"""The commands that make and handle campaigns: run, simulate, export, merge and reanalyse."""
