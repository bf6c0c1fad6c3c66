format: 5
dataset:
  source: tagmynews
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
  class_names: {}
  fingerprint: 347b443f32345be2
protocol:
  seeds: 10
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
  cut: groups
model: blend
params:
  members:
  - model: ridge
    weight: 0.3956
    params:
      text_vectors: encoder
      min_count: auto
      drop_stop_words: true
      encoder: intfloat/e5-small-v2
      encoder_prompt: 'query: '
      encoder_revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
      name_view: true
      text_neighbours: 15
      text_smoothing: 8
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.2011
    params:
      text_vectors: encoder
      min_count: auto
      drop_stop_words: true
      encoder: sentence-transformers/all-MiniLM-L6-v2
      encoder_prompt: ''
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      name_view: true
      text_neighbours: 15
      text_smoothing: 8
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.1227
    params:
      text_vectors: encoder
      min_count: auto
      drop_stop_words: true
      encoder: intfloat/e5-small-v2
      encoder_prompt: 'query: '
      encoder_revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.1208
    params:
      text_vectors: encoder-layer
      min_count: auto
      drop_stop_words: true
      encoder: intfloat/e5-small-v2
      encoder_prompt: 'query: '
      encoder_revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
      encoder_depth: 0.8
      encoder_pooling: mean
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.1158
    params:
      text_vectors: encoder-layer
      min_count: auto
      drop_stop_words: true
      encoder: intfloat/e5-small-v2
      encoder_prompt: 'query: '
      encoder_revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
      encoder_depth: 0.8
      encoder_pooling: first
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.044
    params:
      text_vectors: encoder
      min_count: auto
      drop_stop_words: true
      encoder: intfloat/e5-small-v2
      encoder_prompt: 'query: '
      encoder_revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
      name_view: true
      text_neighbours: 15
      text_smoothing: 2
      locality: 0.5
      balance: 0.65
      debias: true
  sharpness: 1.1887
  learn_unlabelled: true
origin:
  search: tagmynews
  search_id: 67274918506d431eb429d2668a657e0d
  trial: 3
  default: {}
  validation:
    metric: accuracy
    mean: 0.8021428571428573
    std: 0.03212962690679846
    seeds:
    - 0.7928571428571428
    - 0.7857142857142857
    - 0.85
    - 0.7928571428571428
    - 0.7357142857142858
    - 0.8214285714285714
    - 0.8142857142857143
    - 0.8285714285714286
    - 0.8214285714285714
    - 0.7785714285714286
  artifacts: 2f56c14878fc3442
  versions:
    shorttune: 0.1.0
    code: fab6d7237b88c59f
    python: 3.11.7
    torch: 2.13.0+cpu
    numpy: 2.4.6
    scipy: 1.17.1
    ray: 2.61.0
    optuna: 5.1.0
    mlflow: 3.18.2
    nltk: 3.10.4
    sentence-transformers: 6.3.0
