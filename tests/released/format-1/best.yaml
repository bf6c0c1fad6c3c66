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
model: shine
params:
  word_graph: true
  pos_graph: false
  entity_graph: false
  text_view: false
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
  text_neighbours: 15
  text_smoothing: 2
  learning_rate: 0.01
  weight_decay: 0.0
  dropout: 0.5
  max_steps: 20
  validate_every: 10
  patience: 5
  mistake_weight: 0.0
  label_batch: 256
  fast_matmul: true
  hidden_size: 8
  activation: relu
  word_features: one_hot_and_pretrained
  word_gnn: true
  edge_threshold: 2.5
  document_layer: gcn
  document_neighbours: 5
  refresh_every: 40
origin:
  search: news
  search_id: e30ee6a912ad486b8aeef83ec6309a6f
  trial: 0
  default: {}
  validation:
    metric: accuracy
    mean: 0.6212121212121212
    std: 0.06943296507508849
    seeds:
    - 0.6818181818181818
    - 0.6363636363636364
    - 0.5454545454545454
  artifacts: c169471ef6d0f186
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
