"""Reads what other memory products have stored: a module for each."""
