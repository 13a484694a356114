# JAKET (Yu et al., 2022): encoded descriptions, with graph attention over an entity's neighbours.
# Add --model_name_or_path, --knowledge and --output_dir.
method: entities
mechanisms: fusion
neighbours: graph
objectives: triple_mask,mlm
