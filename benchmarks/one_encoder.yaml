# Three families on one encoder, with no screen and no blend. It is kept apart so that timings stay comparable.
format: 1

mi-delight:
  temperature: {low: 0.1, high: 1.0, log: true}  # τ
  icl_weight: {low: 0.1, high: 10.0, log: true}  # η
  ccl_weight: {low: 0.1, high: 10.0, log: true}  # ζ
  hidden_size: [32, 64, 128]
  activation: [relu, none]
  learning_rate: &learning_rate {low: 0.0005, high: 0.01, log: true}
  dropout: &dropout {low: 0.0, high: 0.8}
  weight_decay: &weight_decay {low: 1.0e-6, high: 0.01, log: true}
  text_view: [true, false]
  text_weight: &text_weight {low: 0.7, high: 4.0, log: true, when: {text_view: true}}
  text_neighbours: &text_neighbours {low: 5, high: 40, log: true, when: {text_view: true}}
  text_smoothing: &text_smoothing {low: 0, high: 16, when: {text_view: true}}

shine:
  edge_threshold: {low: 2.0, high: 2.95}  # δ_s; below 2 most texts are at the cap on neighbours
  hidden_size: [50, 100, 200]
  learning_rate: *learning_rate
  dropout: *dropout
  weight_decay: *weight_decay
  text_view: [true, false]
  text_weight: *text_weight
  text_neighbours: *text_neighbours
  text_smoothing: *text_smoothing

propagate:
  text_neighbours: {low: 5, high: 40, log: true}
  text_smoothing: {low: 0, high: 24}
  word_graph: [false, true]
  self_training: {low: 0.0, high: 2.0}
  confidence: {low: 0.3, high: 0.9}
  learning_rate: {low: 0.005, high: 0.2, log: true}
  dropout: *dropout
  weight_decay: *weight_decay
