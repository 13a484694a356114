"""What infusion and fine-tuning share: settings, loading models, batching, and the folder that they write."""
