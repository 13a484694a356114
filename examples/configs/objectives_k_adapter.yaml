# K-Adapter's factual task (Wang et al., 2021), in an adapter on a frozen BERT.
# Add --model_name_or_path, --knowledge, --corpus and --output_dir.
method: objectives
objectives: relation
adapter: facts
