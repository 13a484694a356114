# Tables 2 and 3 of Park et al. (2023): every partition and selection, over its ten seeds.
# Add --knowledge with UMLS's folder, the files of BioASQ or PubMedQA, and --output_dir.
seeds: [42, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384]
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
  Sfull-SC-28: {infuse: umls_sfull_sc_28.yaml}
  Sfull-SC-20: {infuse: umls_sfull_sc_20.yaml}
  Sfull-SC-16: {infuse: umls_sfull_sc_16.yaml}
  Sfull-SC-12: {infuse: umls_sfull_sc_12.yaml}
  Sfull-SC-7: {infuse: umls_sfull_sc_7.yaml}
