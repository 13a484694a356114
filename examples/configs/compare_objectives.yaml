# The objectives at equal compute; `mlm` is the arm plain_mlm.
# Run it in the folder that examples/hpo_branches.py writes, and add --output_dir.
method: objectives
model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
knowledge: [ontology.csv, terms.csv]
corpus: corpus.txt
train_file: train.csv
validation_file: validation.csv
test_file: test.csv
metric_for_best_model: accuracy
seeds: [42, 64, 128]
infuse_once: true
probe_fraction: 0
max_tokens: 120000
infuse:
  per_device_train_batch_size: 16
sweep:
  objectives: [verbalized, entity_mask, entity_replace, triple_mask, graph_mlm, lexical_relation, supersense,
    entity_link, description_transe, definition, triple_plausibility, relation]
