"""The repository on disk: its root, its files, the instruction block, and safe edits."""
