# Barezi et al. 2020 (arXiv 2012.01711), Tables 1 to 7. Wiki10-31K has its one given split.
name: paper
datasets: [bibtex, delicious, mediamill, eurlex, wiki10]
methods: [seq2seq, nar]
splits: 10
published: beside
