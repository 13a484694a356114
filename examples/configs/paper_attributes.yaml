# The settings of Zheng et al. (2023) for facts about diseases. Add --knowledge and --output_dir.
method: long_answer
model_name_or_path: google-bert/bert-base-chinese
answer: discrete
learning_rate: 1e-5
per_device_train_batch_size: 64
num_train_epochs: 10
dropout: 0.1
mlm_ratio: 0
max_answer_length: 32
max_context_length: 256
