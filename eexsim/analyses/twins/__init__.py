"""`eexsim twins`: R_x from injections into a sample's own epochs."""
