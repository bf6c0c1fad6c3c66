# Every family, those of plugins too, over the space that it brings. `search --dry-run` prints them.
# papers.yaml is a file to start your own from, and docs/search-spaces.md explains the syntax.
format: 1

all: default
