"""What a user does about memory: review it, undo a run, forget."""
