"""Fine-tuning. Reading a task needs no torch, so nothing is imported here."""
