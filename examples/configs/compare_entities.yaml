# Each mechanism beside the backbone and shuffled knowledge, on terms that fine-tuning never sees.
# Run it in the folder that examples/hpo_branches.py writes, and add --output_dir. First make the entities' vectors:
#     knowfuse vectors embed --knowledge ontology.csv --probe_fraction 0 --output entities.safetensors
method: entities
model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
knowledge: [ontology.csv, terms.csv]
train_file: train.csv
validation_file: validation.csv
test_file: test.csv
metric_for_best_model: accuracy
eval_strategy: steps
eval_steps: 25
seeds: [42, 64, 128]
arms: [shuffled]
infuse_once: true
probe_fraction: 0
infuse:
  max_steps: 60
  per_device_train_batch_size: 16
variants:
  tags: {mechanisms: tags}
  entity_embedding: {mechanisms: entity_embedding, vectors_file: entities.safetensors}
  sentence_tree: {mechanisms: sentence_tree}
  linker: {mechanisms: linker, vectors_file: entities.safetensors}
  entity_memory: {mechanisms: entity_memory, vectors_file: entities.safetensors}
  mention_memory: {mechanisms: mention_memory, corpus: corpus.txt}
  fact_memory: {mechanisms: fact_memory}
  side_adapters: {mechanisms: side_adapters}
  fusion: {mechanisms: fusion, vectors_file: entities.safetensors}
  fusion with neighbours: {mechanisms: fusion, neighbours: text}
  pooled: {mechanisms: pooled, vectors_file: entities.safetensors}
