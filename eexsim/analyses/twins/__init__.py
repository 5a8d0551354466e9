"""`eexsim twins`: R_x from injections into a sample's own epochs.

It also writes `detections.csv` for the real supernovae, and `twins.csv`, in which `twin_of` names
each twin's original. `efficiencies.csv` has each real supernova's chance that a twin passes the
cuts (`selected_smooth`, `selected_excess`) and is then flagged (`false_positive_rate`,
`efficiency`).
"""
