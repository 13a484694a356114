# LUKE (Yamada et al., 2020), as the survey has it: entity types at the input, with masked mentions.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: entities
mechanisms: tags
objectives: entity_mask,mlm
