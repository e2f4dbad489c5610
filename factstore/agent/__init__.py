"""What a live agent needs: the briefing, the handoff, the hooks and compaction."""
