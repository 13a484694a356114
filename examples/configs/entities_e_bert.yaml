# E-BERT (Poerner et al., 2020): entity vectors, mapped linearly into the space of tokens. The fit needs no training.
# Add --model_name_or_path, --knowledge, --vectors_file and --output_dir.
method: entities
mechanisms: entity_embedding
max_steps: 1
