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
model: ridge
params:
  text_vectors: encoder
  min_count: auto
  drop_stop_words: true
  encoder: none
  encoder_prompt: ''
  encoder_revision: ''
  name_view: true
  text_neighbours: 3
  text_smoothing: 8
  locality: 0.5
  balance: 0.65
  debias: true
origin:
  search: news
  search_id: d569afa87a1547818960ad9a3bb59a6e
  trial: 2
  default:
    text_smoothing: 0
  validation:
    metric: accuracy
    mean: 0.6944444444444444
    std: 0.27498597046143514
    seeds:
    - 0.8888888888888888
    - 0.5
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
