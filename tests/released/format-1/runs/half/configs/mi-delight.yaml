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
model: mi-delight
params:
  word_graph: true
  pos_graph: false
  entity_graph: false
  text_view: true
  encoder: none
  word_vectors: null
  entities: wordnet
  augmentation: deletion
  context_model: distilbert/distilbert-base-uncased
  pmi_window: 5
  min_count: auto
  drop_stop_words: true
  graph_neighbours: 16
  feature_size: 128
  text_weight: 1.1563703849050513
  text_neighbours: 13
  text_smoothing: 0
  learning_rate: 0.01
  weight_decay: 1.0978131755139012e-06
  dropout: 0.3815068247968511
  max_steps: 20
  validate_every: 10
  patience: 5
  mistake_weight: 2.0
  label_batch: 256
  fast_matmul: true
  hidden_size: 8
  activation: none
  word_features: pretrained
  word_gnn: true
  temperature: 0.7444083189674584
  ccl_temperature: null
  icl_weight: 2.4621239393226317
  ccl_weight: 0.22495942338273556
  heads: hierarchical
  contrast_batch: 256
origin:
  search: half
  search_id: c5d20b30c2a948348b5bf269d95d7b2b
  trial: 1
  default:
    text_view: false
    text_weight: 1.0
    text_neighbours: 15
    text_smoothing: 2
    weight_decay: 0.0001
    dropout: 0.7
    activation: relu
    temperature: 0.5
    icl_weight: 1.0
    ccl_weight: 1.0
  validation:
    metric: accuracy
    mean: 0.8787878787878788
    std: 0.026243194054073875
    seeds:
    - 0.8636363636363636
    - 0.8636363636363636
    - 0.9090909090909091
  artifacts: 65556fe112d39898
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
