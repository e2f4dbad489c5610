"""The only writer of facts and edges. Every change is an appended event."""
