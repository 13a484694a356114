# CokeBERT (Su et al., 2021): the text chooses among an entity's neighbours.
# Add --model_name_or_path, --knowledge, --vectors_file and --output_dir.
method: entities
mechanisms: fusion
neighbours: text
