# Ostendorff et al. (2019): metadata and entity vectors, joined to the pooled state. The task trains the join.
# Add --model_name_or_path, --knowledge, --vectors_file and --output_dir.
method: entities
mechanisms: pooled
max_steps: 1
