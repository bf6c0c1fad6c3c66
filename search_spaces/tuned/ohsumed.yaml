format: 5
dataset:
  source: ohsumed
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
  fingerprint: e7ef0d2264bcf568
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
    weight: 0.3278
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
    weight: 0.1688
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
    weight: 0.1609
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
    weight: 0.1224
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
    weight: 0.1129
    params:
      text_vectors: hashed-ngrams
      ngram_buckets: 2048
      name_view: true
      text_neighbours: 15
      text_smoothing: 0
      locality: 0.5
      balance: 0.65
      debias: true
  - model: ridge
    weight: 0.0561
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
    weight: 0.0512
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
  sharpness: 1.2155
  learn_unlabelled: true
origin:
  search: ohsumed
  search_id: 70fb231f53f34a4486059b7066100e96
  trial: 3
  default: {}
  validation:
    metric: accuracy
    mean: 0.6193478260869565
    std: 0.018936489437594354
    seeds:
    - 0.5978260869565217
    - 0.6130434782608696
    - 0.5934782608695652
    - 0.6282608695652174
    - 0.6456521739130435
    - 0.5978260869565217
    - 0.6195652173913043
    - 0.6217391304347826
    - 0.6304347826086957
    - 0.6456521739130435
  artifacts: e3936965bacfb785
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
