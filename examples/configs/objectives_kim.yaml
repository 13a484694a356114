# Kim et al. (2020): the same on triples with their entities' descriptions.
# Add --model_name_or_path, --knowledge and --output_dir.
method: objectives
objectives: triple_mask
use_descriptions: true
