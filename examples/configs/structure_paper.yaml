# Deng (2026): BERT-base from scratch on 5.8 billion characters. Add --corpus and --output_dir.
# 3,200 passages per step, with LAMB: on N devices, divide gradient_accumulation_steps by N.
method: structure
model_name_or_path: google-bert/bert-base-chinese
from_scratch: true
max_seq_length: 512
per_device_train_batch_size: 50
gradient_accumulation_steps: 64
learning_rate: 1e-4
weight_decay: 0.01
dropout: 0.1
warmup_steps: 20000
max_steps: 500000
