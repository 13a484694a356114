# Lauscher et al. (2020): MLM on triples as sentences, in an adapter on a frozen BERT.
# Add --model_name_or_path, --knowledge and --output_dir.
method: objectives
objectives: verbalized
adapter: graph
