# K-BERT (Liu et al., 2020): two facts per mention, as a sentence tree. It needs no training before the task's.
# Add --model_name_or_path, --knowledge and --output_dir.
method: entities
mechanisms: sentence_tree
spliced_facts: 2
max_steps: 1
