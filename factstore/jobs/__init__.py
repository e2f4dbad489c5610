"""Puts a model to work: one call (`call.py`), or one job that is claimed, asked and committed (`job.py`)."""
