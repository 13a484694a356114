# LIBERT (Lauscher et al., 2020): relations between words, beside MLM.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: objectives
objectives: lexical_relation,mlm
