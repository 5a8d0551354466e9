"""`eexsim logs`: what an observing log or a cadence plan looks like."""
