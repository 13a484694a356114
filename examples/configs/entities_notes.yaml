# Notes on rare words (Wu et al., 2021): a glossary's definition, added to its word.
# Add --model_name_or_path, --knowledge and --output_dir.
method: entities
mechanisms: tags
tags: [description]
objectives: mlm
