# Xu et al. (2021): facts and descriptions, spliced in.
# Add --model_name_or_path, --knowledge and --output_dir.
method: entities
mechanisms: sentence_tree
splice_descriptions: true
