"""Puts a model to work: one call, or one job that is claimed, asked, and then committed or failed."""
