"""Finds and ranks facts and messages, and fits them into a prompt's budget."""
