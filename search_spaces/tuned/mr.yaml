format: 3
dataset:
  source: mr
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 8e209e57e028f7b0
protocol:
  seeds: 10
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
model: blend
params:
  members:
  - model: propagate
    weight: 1.0
    params:
      word_graph: true
      pos_graph: false
      entity_graph: false
      text_view: true
      encoder: intfloat/e5-small-v2
      word_vectors: null
      entities: wordnet
      augmentation: none
      context_model: distilbert/distilbert-base-uncased
      pmi_window: 5
      min_count: auto
      drop_stop_words: true
      graph_neighbours: 16
      feature_size: 128
      encoder_prompt: 'query: '
      encoder_revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
      text_weight: 1.0
      text_neighbours: 15
      text_smoothing: 8
      learning_rate: 0.012
      weight_decay: 0.0001
      dropout: 0.3
      max_steps: 1000
      validate_every: 10
      patience: 5
      mistake_weight: 0.0
      label_batch: 256
      fast_matmul: true
      self_training: 0.8
      confidence: 0.5
  sharpness: 0.8213
origin:
  search: mr
  search_id: 812fd987f0d0482584cb484aa1dad260
  trial: 8
  default: {}
  validation:
    metric: accuracy
    mean: 0.8724999999999999
    std: 0.04632314036562432
    seeds:
    - 0.95
    - 0.825
    - 0.8
    - 0.875
    - 0.9
    - 0.9
    - 0.9
    - 0.825
    - 0.9
    - 0.85
  artifacts: e42b492ab1003a6f
  versions:
    shorttune: 0.1.0
    code: 1c95494c51d36b13
    python: 3.11.7
    torch: 2.13.0+cpu
    numpy: 2.4.6
    scipy: 1.17.1
    ray: 2.61.0
    optuna: 5.1.0
    mlflow: 3.18.2
    nltk: 3.10.4
    sentence-transformers: 6.3.0
