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
model: propagate
params:
  word_graph: false
  pos_graph: false
  entity_graph: false
  text_view: true
  encoder: intfloat/e5-small-v2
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
  text_neighbours: 11
  text_smoothing: 24
  learning_rate: 0.05909803303095578
  weight_decay: 0.003300093589913286
  dropout: 0.6629881134380812
  max_steps: 1000
  validate_every: 10
  patience: 5
  mistake_weight: 0.0
  label_batch: 256
  fast_matmul: true
  self_training: 0.9900543656194779
  confidence: 0.5028039279003497
origin:
  search: twitter-clean
  search_id: 3e9506d198854a74a125a483d77649d8
  trial: 18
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
    mean: 0.77
    std: 0.04377975178854565
    seeds:
    - 0.825
    - 0.75
    - 0.675
    - 0.8
    - 0.8
    - 0.8
    - 0.75
    - 0.8
    - 0.75
    - 0.75
  artifacts: 30f2e8d3c8136b76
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
