# COMET (Bosselut et al., 2019): triples as plain sequences of tokens, masked one by one.
# Add --model_name_or_path, --knowledge and --output_dir.
method: objectives
objectives: verbalized
whole_words: false
