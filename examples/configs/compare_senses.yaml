# Table 2 of Zheng et al. (2023): word senses, on three backbones. Add --knowledge, a task's files and --output_dir.
# Its tasks are STS-B, Book Review, XNLI, ChnSentiCorp and IFLYTEK.
infuse: paper_senses.yaml
finetune: finetune_zheng.yaml
metric_for_best_model: accuracy
infuse_once: true
sweep:
  model_name_or_path: [google-bert/bert-base-chinese, hfl/chinese-roberta-wwm-ext, hfl/chinese-macbert-base]
