# A control of Park et al. (2023), for `knowfuse finetune`: the backbone alone.
# Add --train_file, --test_file and --output_dir.
model_name_or_path: microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext
