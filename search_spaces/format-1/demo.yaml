# As it shipped with format 1, whose searches do not name their space and are known by this copy. Never edit it.
format: 1

mi-delight:
  max_steps: 100
  temperature: {low: 0.1, high: 1.0, log: true}
  hidden_size: [32, 64]
  learning_rate: {low: 0.001, high: 0.01, log: true}
  text_view: [true, false]

shine:
  max_steps: 100
  edge_threshold: {low: 2.0, high: 2.95}
  hidden_size: [50, 100]
  learning_rate: {low: 0.001, high: 0.01, log: true}
  text_view: [true, false]

propagate:
  text_smoothing: {low: 0, high: 8}
  word_graph: [false, true]
  learning_rate: {low: 0.005, high: 0.2, log: true}
