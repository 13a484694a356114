# K-Adapter (Wang et al., 2021). For one more source, run it on the result with another --adapter.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: entities
mechanisms: side_adapters
objectives: relation
adapter: facts
