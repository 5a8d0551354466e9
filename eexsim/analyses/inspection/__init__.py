"""How photometry files are read, shown without analysing them."""
