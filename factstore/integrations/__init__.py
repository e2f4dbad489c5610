"""factstore wired into schedulers, agents and frameworks."""
