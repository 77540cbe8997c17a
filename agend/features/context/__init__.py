"""Long work keeps its thread: summaries, compaction, new conversations, handover, loop alerts."""
