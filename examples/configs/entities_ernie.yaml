# ERNIE (Zhang et al., 2019), and with UMLS He et al. (2020): tokens fused with TransE vectors.
# Add --model_name_or_path, --knowledge, --corpus, --vectors_file and --output_dir.
method: entities
mechanisms: fusion
objectives: entity_link,mlm
