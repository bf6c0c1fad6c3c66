# The default space without what takes hours on two cores: the larger encoder, and every family but `ridge`.
format: 5

encoders:
  - name: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  - name: intfloat/e5-small-v2
    prompt: "query: "
    revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
probe: true
blend: true
learn_unlabelled: true

ridge: default
