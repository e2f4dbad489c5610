"""Ranking facts and messages, and what goes into a prompt."""
