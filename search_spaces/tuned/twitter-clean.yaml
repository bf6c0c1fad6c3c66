format: 3
dataset:
  source: twitter-clean
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 421cf83131c1deab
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
    weight: 0.4248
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
      name_view: true
      text_neighbours: 15
      text_smoothing: 2
      locality: 0.5
      balance: 0.5
  - model: ridge
    weight: 0.2884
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
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.5
  - model: shine
    weight: 0.2868
    params:
      word_graph: true
      pos_graph: true
      entity_graph: true
      text_view: false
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
      learning_rate: 0.00060764399122615
      weight_decay: 0.00856566007059348
      dropout: 0.3421424351194443
      max_steps: 1000
      validate_every: 10
      patience: 5
      mistake_weight: 0.0
      label_batch: 256
      fast_matmul: true
      hidden_size: 200
      activation: relu
      word_features: one_hot_and_pretrained
      word_gnn: true
      edge_threshold: 2.900314007235773
      document_layer: gcn
      document_neighbours: 5
      refresh_every: 40
  sharpness: 1.0192
origin:
  search: twitter-clean
  search_id: 0196f47a3ccb46e79211b9435f38ebdd
  trial: 7
  default: {}
  validation:
    metric: accuracy
    mean: 0.6525000000000001
    std: 0.06395527951449967
    seeds:
    - 0.675
    - 0.675
    - 0.6
    - 0.65
    - 0.65
    - 0.775
    - 0.725
    - 0.625
    - 0.575
    - 0.575
  artifacts: cd7648908ec25d8a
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
