"""A live conversation, shortened to fit its budget with nothing lost."""
