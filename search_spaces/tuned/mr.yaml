format: 1
dataset:
  source: mr
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 8e209e57e028f7b0
protocol:
  seeds: 10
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
  encoder: sentence-transformers/all-mpnet-base-v2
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
  text_neighbours: 40
  text_smoothing: 0
  learning_rate: 0.01472073946437574
  weight_decay: 1.8419465120995908e-06
  dropout: 0.7844690273548651
  max_steps: 1000
  validate_every: 10
  patience: 5
  mistake_weight: 0.0
  label_batch: 256
  fast_matmul: true
  self_training: 1.9889109973006935
  confidence: 0.8654904809647459
origin:
  search: mr
  search_id: 65cc336ebed5415ba5f2a5ad3cce4b11
  trial: 9
  default:
    text_neighbours: 15
    text_smoothing: 8
    learning_rate: 0.02
    weight_decay: 0.0001
    dropout: 0.2
    self_training: 0.0
    confidence: 0.7
  validation:
    metric: accuracy
    mean: 0.8074999999999999
    std: 0.02648374763678448
    seeds:
    - 0.825
    - 0.8
    - 0.775
    - 0.8
    - 0.8
    - 0.85
    - 0.775
    - 0.8
    - 0.85
    - 0.8
  artifacts: 7d76d37833ff4629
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
