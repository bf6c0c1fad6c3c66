format: 5
dataset:
  source: twitter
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
  fingerprint: 2de296f16ebfa475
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
    weight: 0.1844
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
    weight: 0.1742
    params:
      text_vectors: encoder
      min_count: auto
      drop_stop_words: true
      encoder: sentence-transformers/all-MiniLM-L6-v2
      encoder_prompt: ''
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.1456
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
    weight: 0.1417
    params:
      text_vectors: encoder-layer
      min_count: auto
      drop_stop_words: true
      encoder: sentence-transformers/all-MiniLM-L6-v2
      encoder_prompt: ''
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      encoder_depth: 0.5
      encoder_pooling: first
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.1332
    params:
      text_vectors: encoder
      min_count: auto
      drop_stop_words: true
      encoder: sentence-transformers/all-MiniLM-L6-v2
      encoder_prompt: ''
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      name_view: true
      text_neighbours: 15
      text_smoothing: 2
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.1213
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
  - model: ridge
    weight: 0.0996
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
  sharpness: 2.1272
  learn_unlabelled: true
origin:
  search: twitter
  search_id: 932cf5c7e45a4b8bb5b128c42a3353cd
  trial: 3
  default: {}
  validation:
    metric: accuracy
    mean: 0.9574999999999999
    std: 0.020581815058714113
    seeds:
    - 1.0
    - 0.95
    - 0.95
    - 0.975
    - 0.975
    - 0.95
    - 0.925
    - 0.95
    - 0.95
    - 0.95
  artifacts: 657d81fb81e34d80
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
