"""Checks a proposal against what was said. Pure: no database, clock or model."""
