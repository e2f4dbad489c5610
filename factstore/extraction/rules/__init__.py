"""The built-in rules: what can be learned from the user's own words with no model. They are pure."""
