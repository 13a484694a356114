# KnowBERT's losses (Peters et al., 2019): entity linking, beside MLM. Text with links suits it best.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: objectives
objectives: entity_link,mlm
