"""What a survey would find in a year, and how well it would measure R_x."""
