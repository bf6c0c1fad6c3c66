format: 3
dataset:
  source: news.csv
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 979abae2828e5dd7
  class_names:
    health: health
    money: money
    sport: sport
protocol:
  seeds: 2
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
  cut: texts
model: blend
params:
  members:
  - model: propagate
    weight: 0.6919
    params:
      word_graph: false
      pos_graph: false
      entity_graph: false
      text_view: true
      encoder: none
      word_vectors: null
      entities: wordnet
      augmentation: none
      context_model: distilbert/distilbert-base-uncased
      pmi_window: 5
      min_count: auto
      drop_stop_words: true
      graph_neighbours: 16
      feature_size: 128
      text_weight: 1.0
      text_neighbours: 3
      text_smoothing: 2
      learning_rate: 0.02
      weight_decay: 0.0001
      dropout: 0.2
      max_steps: 1000
      validate_every: 10
      patience: 5
      mistake_weight: 0.0
      label_batch: 256
      fast_matmul: true
      self_training: 0.0
      confidence: 0.7
  - model: ridge
    weight: 0.3081
    params:
      word_graph: false
      pos_graph: false
      entity_graph: false
      text_view: true
      encoder: none
      word_vectors: null
      entities: wordnet
      augmentation: none
      context_model: distilbert/distilbert-base-uncased
      pmi_window: 5
      min_count: auto
      drop_stop_words: true
      graph_neighbours: 16
      feature_size: 128
      name_view: true
      text_neighbours: 3
      text_smoothing: 8
      locality: 0.5
      balance: 0.5
  sharpness: 1.0286
origin:
  search: news
  search_id: 2f66de02ded14985a77b09813a26e696
  trial: 1
  default: {}
  validation:
    metric: accuracy
    mean: 0.611111111111111
    std: 0.39283710065919303
    seeds:
    - 0.8888888888888888
    - 0.3333333333333333
  artifacts: 1af2babf5636ea47
  versions:
    shorttune: 0.1.0
    code: 1f37939070983ec7
    python: 3.11.7
    torch: 2.13.0+cpu
    numpy: 2.4.6
    scipy: 1.17.1
    ray: 2.61.0
    optuna: 5.1.0
    mlflow: 3.18.2
    nltk: 3.10.4
    sentence-transformers: 6.3.0
