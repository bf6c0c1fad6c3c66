# As it shipped with format 1, whose searches do not name their space and are known by this copy. Never edit it.
format: 1

mi-delight:
  temperature: {low: 0.1, high: 1.0, log: true}  # τ
  icl_weight: {low: 0.1, high: 10.0, log: true}  # η
  ccl_weight: {low: 0.1, high: 10.0, log: true}  # ζ
  hidden_size: [64, 128, 256]
  learning_rate: {low: 0.0005, high: 0.01, log: true}
  dropout: {low: 0.0, high: 0.8}
  weight_decay: {low: 1.0e-6, high: 0.01, log: true}

shine:
  edge_threshold: {low: 2.0, high: 2.95}  # δ_s; below 2 most texts are at the cap on neighbours
  hidden_size: [50, 100, 200]
  learning_rate: {low: 0.0005, high: 0.01, log: true}
  dropout: {low: 0.0, high: 0.8}
  weight_decay: {low: 1.0e-6, high: 0.01, log: true}
