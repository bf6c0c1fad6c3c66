# Every family, those of plugins too, over the space that it brings. `search --dry-run` prints them.
# papers.yaml is a file to start your own from, and docs/searching.md explains the syntax.
format: 5

encoders: # screened in this order; a family whose block names an `encoder` keeps that one
  - name: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  - name: intfloat/e5-small-v2
    prompt: "query: "
    revision: ffb93f3bd4047442299a41ebb6fa998a38507c52
larger: # screened last, and only by a search that has the time for them
  - name: intfloat/e5-base-v2
    prompt: "query: "
    revision: f52bf8ec8c7124536f0efb74aca902b2995e5bcd
multilingual: # used instead on a corpus that is not English, and as well on a mixed one
  - name: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
probe: true # try inner layers and n-grams
quick: true # train the networks in cheaper steps, and stop them sooner
blend: true
learn_unlabelled: true

all: default # every family without a block of its own
