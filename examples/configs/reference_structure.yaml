# The reference checkpoint of `make checkpoints`. Add --corpus and --output_dir.
method: structure
model_name_or_path: google-bert/bert-base-chinese
per_device_train_batch_size: 8
max_steps: 200
