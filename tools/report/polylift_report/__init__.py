"""Joins the compiler's remarks with the statistics of a run."""
