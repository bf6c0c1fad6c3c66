format: 1
dataset:
  source: twitter-clean
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 421cf83131c1deab
protocol:
  seeds: 10
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
model: shine
params:
  word_graph: true
  pos_graph: true
  entity_graph: true
  text_view: false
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
  text_weight: 1.0
  text_neighbours: 15
  text_smoothing: 2
  learning_rate: 0.004560589914717232
  weight_decay: 4.308862456488626e-06
  dropout: 0.5902466148820663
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
  edge_threshold: 2.219591666547425
  document_layer: gcn
  document_neighbours: 5
  refresh_every: 40
origin:
  search: twitter-clean
  search_id: 1ec56c4dc3004e06bcaf4898130fdf34
  trial: 13
  default:
    learning_rate: 0.001
    weight_decay: 0.0
    dropout: 0.5
    edge_threshold: 2.5
  validation:
    metric: accuracy
    mean: 0.655
    std: 0.08724168218868268
    seeds:
    - 0.7
    - 0.7
    - 0.575
    - 0.775
    - 0.575
    - 0.775
    - 0.6
    - 0.7
    - 0.525
    - 0.625
  artifacts: 09137814f2d495ba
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
