# CoLAKE (Sun et al., 2020): text and triples masked together.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: objectives
objectives: graph_mlm
