"""Shortens a live conversation to fit a budget, and stores what it takes out."""
