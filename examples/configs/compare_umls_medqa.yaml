# Table 4 of Park et al. (2023), with three seeds. Add --knowledge with UMLS's folder, MedQA's files and --output_dir.
# For its table 5, add --finetune.max_train_samples 509.
seeds: [42, 64, 128]
infuse_once: true
arms: [backbone, infused, untrained_adapter]
variants:
  S20Rel-METIS-20: {infuse: umls_s20rel_metis_20.yaml}
  Sfull-METIS-20: {infuse: umls_sfull_metis_20.yaml}
  Sfull-SG-15: {infuse: umls_sfull_sg_15.yaml}
  Sfull-SG-11: {infuse: umls_sfull_sg_11.yaml}
  Sfull-SG-10: {infuse: umls_sfull_sg_10.yaml}
  Sfull-SG-5: {infuse: umls_sfull_sg_5.yaml}
  Sfull-SG-4: {infuse: umls_sfull_sg_4.yaml}
