# Table 6 of Zheng et al. (2023): without each slot. Add --knowledge, CMeIE's files and --output_dir.
infuse: paper_attributes.yaml
finetune: finetune_zheng.yaml
infuse_once: true
variants:
  both slots:
  no disease: {entity_slot: false}
  no category: {category_slot: false}
