# How Zheng et al. (2023) fine-tune. Add --model_name_or_path, a task's files and --output_dir.
learning_rate: 1e-5
per_device_train_batch_size: 64
num_train_epochs: 10
patience: 10
warmup_steps: 0
