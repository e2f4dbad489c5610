"""Views of a store: in a notebook, and as a report."""
