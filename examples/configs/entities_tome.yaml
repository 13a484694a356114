# TOME (de Jong et al., 2022): a memory of a corpus's mentions.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: entities
mechanisms: mention_memory
objectives: entity_mask,mlm
