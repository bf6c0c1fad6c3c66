format: 1
dataset:
  source: ohsumed
  text_column: null
  label_column: null
  unlabelled: []
  fingerprint: e7ef0d2264bcf568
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
  text_neighbours: 8
  text_smoothing: 4
  learning_rate: 0.011727350140465916
  weight_decay: 3.686196385539222e-05
  dropout: 0.29585802880556994
  max_steps: 1000
  validate_every: 10
  patience: 5
  mistake_weight: 0.0
  label_batch: 256
  fast_matmul: true
  self_training: 0.768003873032471
  confidence: 0.47566378917779645
origin:
  search: ohsumed
  search_id: 8d9e32fdd54844b39f8ad5ff9a1b6f22
  trial: 16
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
    mean: 0.6039130434782609
    std: 0.02288754092318804
    seeds:
    - 0.6
    - 0.6086956521739131
    - 0.5673913043478261
    - 0.6195652173913043
    - 0.6456521739130435
    - 0.5804347826086956
    - 0.591304347826087
    - 0.6
    - 0.5978260869565217
    - 0.6282608695652174
  artifacts: 79b1940c6dc58dc1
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
