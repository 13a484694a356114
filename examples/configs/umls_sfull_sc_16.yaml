# Sfull-SC-16 of Park et al. (2023): semantic-type collections; discard those under 1,000 concepts.
# The paper's collections were matched by hand, so the number of groups differs unless you give --type_groups_file.
# Add --knowledge and --output_dir.
method: adapter_fusion
model_name_or_path: microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext
umls_sources: [SNOMEDCT_US]
partition: collection
selection: discard
min_entities: 1000
learning_rate: 1e-4
per_device_train_batch_size: 256
num_train_epochs: 10
dropout: 0.1
