# KnowBERT (Peters et al., 2019): link, and attend to what was linked. Text with links suits it best.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: entities
mechanisms: linker
objectives: entity_link,mlm
