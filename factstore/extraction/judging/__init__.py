"""The judge at work: on doubtful proposals, and on new facts that resemble older ones."""
