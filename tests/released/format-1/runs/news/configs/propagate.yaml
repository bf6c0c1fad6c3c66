format: 1
dataset:
  source: news.csv
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 629df257f8069512
protocol:
  seeds: 3
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
model: propagate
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
  text_weight: 1.0
  text_neighbours: 6
  text_smoothing: 18
  learning_rate: 0.01
  weight_decay: 9.788586845635166e-05
  dropout: 0.08416647226980922
  max_steps: 20
  validate_every: 10
  patience: 5
  mistake_weight: 0.0
  label_batch: 256
  fast_matmul: true
  self_training: 0.18769541992561511
  confidence: 0.6770388798641773
origin:
  search: news
  search_id: e30ee6a912ad486b8aeef83ec6309a6f
  trial: 1
  default:
    text_neighbours: 15
    text_smoothing: 8
    weight_decay: 0.0001
    dropout: 0.2
    self_training: 0.0
    confidence: 0.7
  validation:
    metric: accuracy
    mean: 0.9090909090909091
    std: 0.0
    seeds:
    - 0.9090909090909091
    - 0.9090909090909091
    - 0.9090909090909091
  artifacts: e120860b83dc9bf4
  versions:
    shorttune: 0.1.0
    code: b8e964d6970c2fd0
    python: 3.11.7
    torch: 2.13.0+cpu
    numpy: 2.4.6
    scipy: 1.17.1
    ray: 2.61.0
    optuna: 5.1.0
    mlflow: 3.18.2
    nltk: 3.10.4
    sentence-transformers: 6.3.0
