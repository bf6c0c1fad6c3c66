format: 5
dataset:
  source: twitter-clean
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
  fingerprint: 421cf83131c1deab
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
    weight: 0.2464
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
    weight: 0.238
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
    weight: 0.1901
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
    weight: 0.0974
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
    weight: 0.0935
    params:
      text_vectors: encoder-layer
      min_count: auto
      drop_stop_words: true
      encoder: sentence-transformers/all-MiniLM-L6-v2
      encoder_prompt: ''
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      encoder_depth: 0.5
      encoder_pooling: mean
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.0767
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
    weight: 0.0579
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
  sharpness: 1.2591
  learn_unlabelled: true
origin:
  search: twitter-clean
  search_id: 2bc4d085ca944a6882a763a3d0b78cf9
  trial: 3
  default: {}
  validation:
    metric: accuracy
    mean: 0.6825
    std: 0.04571955574781733
    seeds:
    - 0.7
    - 0.675
    - 0.6
    - 0.65
    - 0.7
    - 0.75
    - 0.7
    - 0.725
    - 0.7
    - 0.625
  artifacts: 0ca75f099bc0aafe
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
