# Tables 3 to 5 of Deng (2026): from scratch, beside published models. Add --corpus, a task's files and --output_dir.
# Its tasks are TNEWS, IFLYTEK and OCNLI, with --metric_for_best_model accuracy, and CMRC 2018 and DRCD.
# It gives no settings for fine-tuning. ChineseBERT, which it also compares with, is no stock encoder.
infuse: structure_paper.yaml
infuse_once: true
checkpoints: [hfl/chinese-roberta-wwm-ext, hfl/chinese-macbert-base, hfl/chinese-pert-base]
