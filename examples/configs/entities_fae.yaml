# Facts as Experts (Verga et al., 2021): memories of entities and of facts.
# Add --model_name_or_path, --knowledge and --output_dir.
method: entities
mechanisms: entity_memory,fact_memory
