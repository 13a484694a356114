# SentiLARE (Ke et al., 2020): a word's polarity and part of speech, given as triples with these two relations.
# Add --model_name_or_path, --knowledge and --output_dir.
method: entities
mechanisms: tags
tags: [polarity, part of speech]
