# WKLM (Xiong et al.): spot the entities that were swapped. The knowledge needs types.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: objectives
objectives: entity_replace,mlm
mlm_probability: 0.05
