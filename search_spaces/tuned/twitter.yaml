format: 1
dataset:
  source: twitter
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: 2de296f16ebfa475
protocol:
  seeds: 10
  split_seed: 0
  metric: accuracy
  labels_per_class: null
  test_size: 0.2
model: propagate
params:
  word_graph: true
  pos_graph: false
  entity_graph: false
  text_view: true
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
  text_neighbours: 9
  text_smoothing: 0
  learning_rate: 0.19293366127174857
  weight_decay: 1.3511832711448385e-06
  dropout: 0.6390754852230065
  max_steps: 1000
  validate_every: 10
  patience: 5
  mistake_weight: 0.0
  label_batch: 256
  fast_matmul: true
  self_training: 1.9868875911793293
  confidence: 0.8774014256250063
origin:
  search: twitter
  search_id: 6977f2221da74a81bc261210ad3a94ba
  trial: 11
  default:
    word_graph: false
    text_neighbours: 15
    text_smoothing: 8
    learning_rate: 0.02
    weight_decay: 0.0001
    dropout: 0.2
    self_training: 0.0
    confidence: 0.7
  validation:
    metric: accuracy
    mean: 0.9800000000000001
    std: 0.02581988897471611
    seeds:
    - 1.0
    - 0.95
    - 1.0
    - 1.0
    - 1.0
    - 0.975
    - 0.975
    - 0.925
    - 0.975
    - 1.0
  artifacts: dd4a1213948ace2a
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
