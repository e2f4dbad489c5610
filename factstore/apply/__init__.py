"""Turns a checked proposal, or a direct call, into events of the ledger."""
