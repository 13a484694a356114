"""Model cards and publishing. Both know a checkpoint only by its files."""
