"""Tests a compiler on random programs. `run.py` has the loop that uses all the rest."""
