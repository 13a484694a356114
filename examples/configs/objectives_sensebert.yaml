# SenseBERT (Levine et al., 2020): a masked word's supersense, beside MLM. WordNet has them.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: objectives
objectives: supersense,mlm
