# Tuning on Bibtex at a small budget: xbench run benchmarks/tuning.yaml. The entries named "as is" are not tuned.
name: tuning
datasets: [bibtex]
methods:
  - nar
  - seq2seq
  - ridge
  - {name: nar-as-is, title: nAR as is, method: nar, grid: {}}
  - {name: seq2seq-as-is, title: Seq2Seq as is, method: seq2seq, grid: {}}
  - {name: ridge-as-is, title: Ridge as is, method: ridge, grid: {}}
splits: 3
tune: {folds: 2, trials: 5, scope: once}
