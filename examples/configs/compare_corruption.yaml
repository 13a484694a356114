# How much wrong knowledge does a method bear? Add --method, --model_name_or_path, --knowledge, a task's files and
# --output_dir.
arms: [backbone, infused]
sweep:
  corrupt_fraction: [0, 0.25, 0.5, 0.75, 1]
