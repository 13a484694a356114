# Dict-BERT (Yu et al.): rare words and their definitions, beside MLM. A glossary is enough.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: objectives
objectives: definition,mlm
num_negatives: 1
