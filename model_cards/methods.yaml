# What a card says about each method. `limits` and `usage` are Markdown.
long_answer:
  name: long-answer prompts
  about: It learned a lexicon by filling in whole definitions, or the names of what a text describes.
  usage: '`pipeline("long-answer", ...)`, with the same arguments, ranks the senses or names that it learned.'
  example: A pause in breathing.
  limits:
    - It always ranks some candidate first, also for a text that is about none of them.
  citation: |
    @article{zheng2023prompt,
      title   = {Prompt Learning with Structured Semantic Knowledge Makes Pre-Trained Language Models Better},
      author  = {Zheng, Hai-Tao and Xie, Zuotong and Liu, Wenqiang and Huang, Dongxiao and Wu, Bei and Kim, Hong-Gee},
      journal = {Electronics},
      volume  = {12},
      pages   = {3281},
      year    = {2023},
      doi     = {10.3390/electronics12153281}
    }
adapter_fusion:
  name: graph adapters and fusion
  about: Each group of a knowledge graph has a small adapter, and a fusion layer chooses among them for each token.
  usage: Load it with an `AutoModelFor...` class and fine-tune it, so that the fusion learns which adapters to use.
  example: Does aspirin prevent stroke?
  limits:
    - Until the model is fine-tuned, each layer adds the mean of its adapters.
  citation: |
    @article{park2023selective,
      title   = {Selective {UMLS} knowledge infusion for biomedical question answering},
      author  = {Park, Hyeryun and Son, Jiye and Min, Jeongwon and Choi, Jinwook},
      journal = {Scientific Reports},
      year    = {2023},
      doi     = {10.1038/s41598-023-41423-8}
    }
structure:
  name: character structure
  about: It was trained on Chinese text, and to rebuild each hidden character from its parts.
  usage: '`tokenizer.decompose("穗")` gives a character''s parts.'
  example: 广州简称穗。
  language: zh
  limits:
    - A character that is only composed from its parts can be read, and never predicted.
    - In knowfuse's own measurements, the method predicted rare characters no better than plain MLM did.
  citation: |
    @misc{deng2026structural,
      title  = {Structural-Semantic Constraints for Enhanced {C}hinese Language Modeling},
      author = {Deng, Zhongyi},
      year   = {2026}
    }
objectives:
  name: training objectives
  about: Each is a loss that is made from the knowledge, or from text.
  usage: Load it with an `AutoModelFor...` class and fine-tune it, as you would its backbone.
  example: Aspirin treats headache.
  limits:
    - The objectives' own heads are not kept. Unless one of them masked tokens, the MLM head may fit the encoder less well.
  citation: &survey |
    @misc{wang_fusing_survey,
      title  = {Fusing External Knowledge Resources for Natural Language Understanding Techniques: A Survey},
      author = {Wang, Yuqi and Wang, Wei and Chen, Qi and Huang, Kaizhu and Nguyen, Anh and De, Suparna and Hussain, Amir}
    }
entities:
  name: entity lookup
  about: Its tokenizer finds entities by name, and the model uses what it holds about them.
  usage: >-
    Pass all that the tokenizer gives, since `token_type_ids` mark the entities.
    `model.knowledge_used(tokenizer, text)` lists what was looked up.
  example: Aspirin treats headache.
  limits:
    - It finds an entity only by a name or alias that it holds, and not by an inflected or misspelled one.
  citation: *survey
