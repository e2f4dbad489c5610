"""All of the SQL. Each function takes a transaction that is bound to one scope."""
