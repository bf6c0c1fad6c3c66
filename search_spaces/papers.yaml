# Only what the two papers and their authors' code describe: no whole-text view, and each paper's own form.
# A family's first trial has its published defaults. Its `starts` did well on development labels.
format: 5

mi-delight:
  temperature: {low: 0.1, high: 1.0, log: true}  # τ
  icl_weight: {low: 0.1, high: 10.0, log: true}  # η
  ccl_weight: {low: 0.1, high: 10.0, log: true}  # ζ
  hidden_size: [64, 128, 256]
  activation: [relu, none]  # the paper has a ReLU, and its authors' code has none
  learning_rate: {low: 0.0002, high: 0.01, log: true}
  dropout: {low: 0.0, high: 0.8}
  weight_decay: {low: 1.0e-6, high: 0.01, log: true}
  starts:
    # For texts of a few words, where the labels are soon learnt by heart unless the cluster loss outweighs them.
    - activation: none
      temperature: 0.3
      icl_weight: 0.1
      ccl_weight: 10.0
      hidden_size: 256
      learning_rate: 0.0003
      dropout: 0.3
      weight_decay: 0.001
    - {activation: none, icl_weight: 0.6, learning_rate: 0.005, dropout: 0.1}

shine:
  edge_threshold: {low: 2.0, high: 2.95}  # δ_s; below 2 most texts are at the cap on neighbours
  hidden_size: [50, 100, 200]
  learning_rate: {low: 0.0005, high: 0.01, log: true}
  dropout: {low: 0.0, high: 0.8}
  weight_decay: {low: 1.0e-6, high: 0.01, log: true}
  starts:
    - {edge_threshold: 2.2, learning_rate: 0.004, dropout: 0.75, weight_decay: 4.0e-5}
