# Knowledge triplet learning (Banerjee and Baral, 2020): any part of a triple from the other two.
# Add --model_name_or_path, --knowledge and --output_dir.
method: objectives
objectives: triple_mask
