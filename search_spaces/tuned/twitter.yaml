format: 3
dataset:
  source: twitter
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 2de296f16ebfa475
protocol:
  seeds: 10
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
model: blend
params:
  members:
  - model: ridge
    weight: 0.5124
    params:
      word_graph: false
      pos_graph: false
      entity_graph: false
      text_view: true
      encoder: sentence-transformers/all-MiniLM-L6-v2
      word_vectors: null
      entities: wordnet
      augmentation: none
      context_model: distilbert/distilbert-base-uncased
      pmi_window: 5
      min_count: auto
      drop_stop_words: true
      graph_neighbours: 16
      feature_size: 128
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.5
  - model: propagate
    weight: 0.4876
    params:
      word_graph: false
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
      text_smoothing: 0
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
  sharpness: 1.2074
origin:
  search: twitter
  search_id: ff666c7aa9f24c6e8b52f7d0dad48365
  trial: 6
  default: {}
  validation:
    metric: accuracy
    mean: 0.9349999999999999
    std: 0.03374742788552763
    seeds:
    - 1.0
    - 0.9
    - 0.9
    - 0.975
    - 0.925
    - 0.95
    - 0.9
    - 0.925
    - 0.925
    - 0.95
  artifacts: ca7f05cf4adc0153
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
