# Figure 7 of Zheng et al. (2023): less of the task's data. The shares are ours, as its text names none.
# Add --knowledge, a task's files and --output_dir.
infuse: paper_senses.yaml
finetune: finetune_zheng.yaml
answer: similarity
metric_for_best_model: accuracy
infuse_once: true
sweep:
  finetune.train_fraction: [0.2, 0.4, 0.6, 0.8, 1]
