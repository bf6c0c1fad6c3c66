# The default space with three base-size encoders more, for a GPU or a small corpus.
format: 5

encoders:
  - name: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  - name: intfloat/e5-small-v2
    prompt: "query: "
    revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
  - name: sentence-transformers/all-mpnet-base-v2
    revision: e8c3b32edf5434bc2275fc9bab85f82640a19130
    only_screened: true # in the blend, but the other families train on a small one
  - name: intfloat/e5-base-v2
    prompt: "query: "
    revision: f52bf8ec8c7124536f0efb74aca902b2995e5bcd
    only_screened: true
  - name: sentence-transformers/sentence-t5-base # knows sentiment and the form of a question
    revision: fc5d4628481afbbaaacd7af6bb07cf9d3865f781
    only_screened: true
multilingual:
  - name: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
probe: true
quick: true
blend: true
learn_unlabelled: true

all: default
