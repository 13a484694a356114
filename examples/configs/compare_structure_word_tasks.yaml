# Table 6 of Deng (2026), base size: each word-level task with structure, and without (plain_mlm).
# Add --corpus, the files of CMRC 2018 or DRCD, and --output_dir.
method: structure
infuse_once: true
infuse:
  max_seq_length: 512
  per_device_train_batch_size: 32
  gradient_accumulation_steps: 16
  learning_rate: 1e-4
  max_steps: 100000
  dropout: 0.1
variants:
  MLM: {word_task: mlm, model_name_or_path: hfl/chinese-roberta-wwm-ext}
  MAC: {word_task: mac, model_name_or_path: hfl/chinese-macbert-base}
  PLM: {word_task: plm, model_name_or_path: hfl/chinese-pert-base}
