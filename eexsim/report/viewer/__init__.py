"""The list, the plots and the marks that the reports of `detect`, `census` and `fit` share.

An analysis fills a `Viewer` with its words and its `PlotData`. The browser only draws: it evaluates
no model.
"""
