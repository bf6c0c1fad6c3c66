format: 3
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
model: blend
params:
  members:
  - model: propagate
    weight: 0.4503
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
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      text_weight: 1.0
      text_neighbours: 15
      text_smoothing: 2
      learning_rate: 0.012
      weight_decay: 0.0001
      dropout: 0.3
      max_steps: 1000
      validate_every: 10
      patience: 5
      mistake_weight: 0.0
      label_batch: 256
      fast_matmul: true
      self_training: 0.8
      confidence: 0.5
  - model: ridge
    weight: 0.2763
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
      encoder_prompt: 'query: '
      encoder_revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
      name_view: true
      text_neighbours: 15
      text_smoothing: 2
      locality: 0.5
      balance: 0.5
  - model: mi-delight
    weight: 0.2734
    params:
      word_graph: true
      pos_graph: true
      entity_graph: true
      text_view: true
      encoder: sentence-transformers/all-MiniLM-L6-v2
      word_vectors: null
      entities: wordnet
      augmentation: wordnet
      context_model: distilbert/distilbert-base-uncased
      pmi_window: 5
      min_count: auto
      drop_stop_words: true
      graph_neighbours: 16
      feature_size: 128
      encoder_revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      text_weight: 1.3
      text_neighbours: 15
      text_smoothing: 2
      learning_rate: 0.0008
      weight_decay: 3.0e-05
      dropout: 0.25
      max_steps: 1000
      validate_every: 10
      patience: 5
      mistake_weight: 2.0
      label_batch: 256
      fast_matmul: true
      hidden_size: 64
      activation: relu
      word_features: pretrained
      word_gnn: true
      temperature: 0.25
      ccl_temperature: null
      icl_weight: 0.5
      ccl_weight: 1.4
      heads: hierarchical
      contrast_batch: 256
  sharpness: 0.9971
origin:
  search: ohsumed
  search_id: ed5e069b282842d39fa43da161df9022
  trial: 8
  default: {}
  validation:
    metric: accuracy
    mean: 0.6223913043478261
    std: 0.02161923459209011
    seeds:
    - 0.5956521739130435
    - 0.6173913043478261
    - 0.5978260869565217
    - 0.6239130434782608
    - 0.6608695652173913
    - 0.6086956521739131
    - 0.6065217391304348
    - 0.6260869565217392
    - 0.6391304347826087
    - 0.6478260869565218
  artifacts: 62e9acf2f6fc2eb4
  versions:
    shorttune: 0.1.0
    code: 1c95494c51d36b13
    python: 3.11.7
    torch: 2.13.0+cpu
    numpy: 2.4.6
    scipy: 1.17.1
    ray: 2.61.0
    optuna: 5.1.0
    mlflow: 3.18.2
    nltk: 3.10.4
    sentence-transformers: 6.3.0
