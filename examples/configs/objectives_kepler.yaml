# KEPLER (Wang et al., 2021): TransE on descriptions, beside MLM.
# Add --model_name_or_path, --knowledge and --output_dir.
method: objectives
objectives: description_transe,mlm
