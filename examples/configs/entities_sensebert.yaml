# SenseBERT (Levine et al., 2020): sense classes at the input, and predicted for masked words. WordNet has them.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: entities
mechanisms: tags
objectives: supersense,mlm
