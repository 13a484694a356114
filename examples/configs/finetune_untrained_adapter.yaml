# A control of Park et al. (2023), for `knowfuse finetune`: one adapter that was taught no knowledge.
# Add --train_file, --test_file and --output_dir.
model_name_or_path: microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext
untrained_adapter: true
