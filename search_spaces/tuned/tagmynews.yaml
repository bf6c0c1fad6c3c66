format: 3
dataset:
  source: tagmynews
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 347b443f32345be2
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
    weight: 0.2867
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
  - model: ridge
    weight: 0.2835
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
      text_smoothing: 8
      locality: 0.5
      balance: 0.5
  - model: ridge
    weight: 0.2177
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
      text_smoothing: 8
      locality: 0.5
      balance: 0.5
  - model: shine
    weight: 0.2121
    params:
      word_graph: true
      pos_graph: true
      entity_graph: true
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
      text_weight: 2.313339804641605
      text_neighbours: 10
      text_smoothing: 13
      learning_rate: 0.0006920795211795651
      weight_decay: 0.00014433742279474387
      dropout: 0.626503569999945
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
      edge_threshold: 2.216273618544297
      document_layer: gcn
      document_neighbours: 5
      refresh_every: 40
  sharpness: 1.1175
origin:
  search: tagmynews
  search_id: 2f053a4ae2014883ab400487c76ddf60
  trial: 9
  default: {}
  validation:
    metric: accuracy
    mean: 0.7928571428571429
    std: 0.029546842014263955
    seeds:
    - 0.7714285714285715
    - 0.7785714285714286
    - 0.8285714285714286
    - 0.7785714285714286
    - 0.7571428571428571
    - 0.8428571428571429
    - 0.7928571428571428
    - 0.8142857142857143
    - 0.8071428571428572
    - 0.7571428571428571
  artifacts: a07aa499ef3e255c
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
