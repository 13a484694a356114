# Table 5 of Zheng et al. (2023): facts about diseases. Add --knowledge, a task's files and --output_dir.
# Its tasks are CMeIE, CHIP-CDN and CHIP-CTC; and, with --metric_for_best_model accuracy, KUAKE-QQR and KUAKE-QTR.
# For its other backbones (MC-BERT, MedBERT, SMedBERT), give their folders to --sweep.model_name_or_path.
infuse: paper_attributes.yaml
finetune: finetune_zheng.yaml
infuse_once: true
sweep:
  model_name_or_path: [google-bert/bert-base-chinese, hfl/chinese-macbert-base]
