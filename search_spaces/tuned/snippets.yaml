format: 3
dataset:
  source: snippets
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: ffbff139b3d644b7
protocol:
  seeds: 10
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
model: blend
params:
  members:
  - model: shine
    weight: 0.4406
    params:
      word_graph: true
      pos_graph: true
      entity_graph: true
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
      text_weight: 1.3
      text_neighbours: 15
      text_smoothing: 8
      learning_rate: 0.0045
      weight_decay: 0.00013
      dropout: 0.8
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
      edge_threshold: 2.7
      document_layer: gcn
      document_neighbours: 5
      refresh_every: 40
  - model: ridge
    weight: 0.3153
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
  - model: mi-delight
    weight: 0.2442
    params:
      word_graph: true
      pos_graph: true
      entity_graph: true
      text_view: true
      encoder: sentence-transformers/all-MiniLM-L6-v2
      word_vectors: null
      entities: wordnet
      augmentation: wordnet
      context_model: distilbert/distilbert-base-uncased
      pmi_window: 5
      min_count: auto
      drop_stop_words: true
      graph_neighbours: 16
      feature_size: 128
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      text_weight: 1.390589658548106
      text_neighbours: 11
      text_smoothing: 4
      learning_rate: 0.0011539086232866859
      weight_decay: 1.6365180740248007e-06
      dropout: 0.09803702542401078
      max_steps: 1000
      validate_every: 10
      patience: 5
      mistake_weight: 2.0
      label_batch: 256
      fast_matmul: true
      hidden_size: 64
      activation: relu
      word_features: pretrained
      word_gnn: true
      temperature: 0.4647578310918685
      ccl_temperature: null
      icl_weight: 0.15636304507204357
      ccl_weight: 0.2549233839634945
      heads: hierarchical
      contrast_batch: 256
  sharpness: 0.7425
origin:
  search: snippets
  search_id: f53ed738052d4d53ba753a0b81b6e6df
  trial: 8
  default: {}
  validation:
    metric: accuracy
    mean: 0.93625
    std: 0.025819888974716116
    seeds:
    - 0.95
    - 0.94375
    - 0.96875
    - 0.90625
    - 0.94375
    - 0.9625
    - 0.93125
    - 0.9375
    - 0.88125
    - 0.9375
  artifacts: 209b54233784a72c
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
