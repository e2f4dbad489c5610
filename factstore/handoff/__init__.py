"""The working state for the next agent, built with no model."""
