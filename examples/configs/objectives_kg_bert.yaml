# KG-BERT (Yao et al., 2019): true or corrupted triples.
# Add --model_name_or_path, --knowledge and --output_dir.
method: objectives
objectives: triple_plausibility
use_descriptions: true
