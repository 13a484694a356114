# Entities as Experts (Févry et al., 2020): a memory of all entities.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: entities
mechanisms: entity_memory
objectives: entity_mask,mlm
