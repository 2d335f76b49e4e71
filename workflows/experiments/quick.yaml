# A first look, in a few minutes. It needs no network.
name: quick
datasets:
  - generated
  - {dataset: bibtex, optional: true}
methods: [seq2seq, nar, sleec, fastxml, pdsparse, leml, cplst, cs, mlcssp, popularity, ridge]
splits: 3
