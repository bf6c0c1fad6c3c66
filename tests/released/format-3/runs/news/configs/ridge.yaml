format: 3
dataset:
  source: news.csv
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 979abae2828e5dd7
  class_names:
    health: health
    money: money
    sport: sport
protocol:
  seeds: 2
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
  cut: texts
model: ridge
params:
  word_graph: false
  pos_graph: false
  entity_graph: false
  text_view: true
  encoder: none
  word_vectors: null
  entities: wordnet
  augmentation: none
  context_model: distilbert/distilbert-base-uncased
  pmi_window: 5
  min_count: auto
  drop_stop_words: true
  graph_neighbours: 16
  feature_size: 128
  name_view: true
  text_neighbours: 3
  text_smoothing: 2
  locality: 0.5
  balance: 0.5
origin:
  search: news
  search_id: 2f66de02ded14985a77b09813a26e696
  trial: 1
  default:
    text_smoothing: 0
  validation:
    metric: accuracy
    mean: 0.6666666666666666
    std: 0.39283710065919303
    seeds:
    - 0.9444444444444444
    - 0.3888888888888889
  artifacts: 1af2babf5636ea47
  versions:
    shorttune: 0.1.0
    code: 1f37939070983ec7
    python: 3.11.7
    torch: 2.13.0+cpu
    numpy: 2.4.6
    scipy: 1.17.1
    ray: 2.61.0
    optuna: 5.1.0
    mlflow: 3.18.2
    nltk: 3.10.4
    sentence-transformers: 6.3.0
