# Baidu's ERNIE (Sun et al., 2019): whole entities and whole words are masked.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: objectives
objectives: entity_mask,mlm
