"""Answers a question from memory: code searches, a model reads, and code checks what it cites."""
