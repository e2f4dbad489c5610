"""The statements for each table."""
