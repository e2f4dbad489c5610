"""Work on a whole store: migrating, backing up, copying, verifying and erasing."""
