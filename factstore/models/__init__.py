"""Chat models and embedders. base.py has the interface, and specs.py picks the back end for a spec."""
