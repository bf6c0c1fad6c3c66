format: 5
dataset:
  source: news.csv
  text_column: null
  label_column: null
  header: true
  sheet: null
  encoding: null
  unlabelled_values: []
  multi_label: null
  layouts: true
  unlabelled: []
  labels: []
  class_names:
    health: health
    money: money
    sport: sport
  fingerprint: 979abae2828e5dd7
protocol:
  seeds: 2
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
  cut: groups
model: blend
params:
  members:
  - model: ridge
    weight: 0.8082
    params:
      text_vectors: encoder
      min_count: auto
      drop_stop_words: true
      encoder: none
      encoder_prompt: ''
      encoder_revision: ''
      name_view: true
      text_neighbours: 3
      text_smoothing: 0
      locality: 0.5
      balance: 0.65
      debias: true
  - model: propagate
    weight: 0.1918
    params:
      text_vectors: encoder
      min_count: auto
      drop_stop_words: true
      encoder: none
      encoder_prompt: ''
      encoder_revision: ''
      augmentation: none
      context_model: distilbert/distilbert-base-uncased
      graph_neighbours: 16
      feature_size: 128
      pmi_window: 5
      word_vectors: null
      word_graph: false
      text_neighbours: 3
      text_smoothing: 8
      text_weight: 1.0
      learning_rate: 0.02
      weight_decay: 0.0001
      dropout: 0.2
      max_steps: 1000
      validate_every: 10
      patience: 5
      mistake_weight: 0.0
      balance: 0.5
      label_batch: 256
      fast_matmul: true
      self_training: 0.0
      confidence: 0.7
  sharpness: 1.017
  learn_unlabelled: true
origin:
  search: news
  search_id: d569afa87a1547818960ad9a3bb59a6e
  trial: 1
  default: {}
  validation:
    metric: accuracy
    mean: 0.6388888888888888
    std: 0.2749859704614352
    seeds:
    - 0.8333333333333334
    - 0.4444444444444444
  artifacts: 1af2babf5636ea47
  versions:
    shorttune: 0.1.0
    code: 502501c0d8e59ca6
    python: 3.11.7
    torch: 2.13.0+cpu
    numpy: 2.4.6
    scipy: 1.17.1
    ray: 2.61.0
    optuna: 5.1.0
    mlflow: 3.18.2
    nltk: 3.10.4
    sentence-transformers: 6.3.0
