"""Turns pending messages into checked facts and episodes. Start at `run.py`."""
