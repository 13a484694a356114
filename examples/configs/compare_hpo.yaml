# A task that needs its knowledge. Run it in the folder that examples/hpo_branches.py writes, and add --output_dir.
method: adapter_fusion
model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
knowledge: ontology.csv
train_file: train.csv
validation_file: validation.csv
test_file: test.csv
metric_for_best_model: accuracy
num_groups: 1
probe_fraction: 0
infuse:
  num_train_epochs: 6
