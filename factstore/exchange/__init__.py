"""Moves memory between stores: export, import, sync and copy."""
