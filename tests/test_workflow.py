"""Real Snakemake runs, as a user types them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from stand_ins import entry, repository_text, stand_in

import xbench
from xbench.data.generated import generate
from xbench.environment import bundled
from xbench.experiment.cell import Cell
from xbench.report import paper

CENTROID = '''from sklearn.preprocessing import normalize

import xbench


class Centroid(xbench.Method):
    """Rank labels by the cosine between a row and the mean of each label's rows."""

    def fit(self, X, Y):
        self.centroids_ = normalize(Y.T @ normalize(X))
        return self

    def decision_function(self, X):
        return normalize(X) @ self.centroids_.T
'''


def command(*words, succeeds=True):
    program = Path(sys.executable).with_name(words[0])
    result = subprocess.run(
        [program, *words[1:]], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=280
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def run(*words, succeeds=True):
    return command("xbench", "run", "mine.yaml", "--cores", "2", *words, succeeds=succeeds)


def trained(output):
    return sorted(line.split("Training ")[1] for line in output.splitlines() if ": Training " in line)


def write_experiment(datasets, methods, **settings):
    Path("mine.yaml").write_text(yaml.safe_dump({"name": "mine", "datasets": datasets, "methods": methods, **settings}))


def write_plugin(name, text):
    Path("plugins").mkdir(exist_ok=True)
    Path(f"plugins/{name}.py").write_text(text)


def manifest(name="mine"):
    return json.loads(Path(f"results/{name}/manifest.json").read_text())


def cells(name="mine"):
    return [Cell.read(next(Path("results/cells").glob(f"*/{cell['key']}.npz"))) for cell in manifest(name)["cells"]]


def test_the_papers_command_goes_from_downloads_to_seven_tables(server, isolated, monkeypatch):
    for name in ("Snakefile", "workflows", "profiles"):
        (isolated / name).symlink_to(bundled(name))

    def source(name, **parts):
        server.files |= {f"{name}-{part}": text.encode() for part, text in parts.items()}
        return {
            **{part: part for part in parts},
            "files": {part: {"urls": [server.url(f"{name}-{part}")]} for part in parts},
        }

    # A cell takes seconds to start, so each stand-in has one given split.
    catalogue = {}
    for seed, name in enumerate(["bibtex", "delicious", "mediamill", "eurlex", "wiki10"]):
        sources = [source(name, train=stand_in(40, seed), test=stand_in(20, seed))]
        catalogue[name] = entry(sources, title=name, protocol="official", official_splits=1)
    Path("stand-ins.yaml").write_text(yaml.safe_dump(catalogue))
    monkeypatch.setenv("XBENCH_CATALOGUE", "stand-ins.yaml")

    output = command("snakemake", "--cores", "8", "all")

    assert len(trained(output)) == 9 * 5
    scores = pd.read_csv("results/paper/scores.csv")
    assert list(scores.columns) == ["dataset", "method", "split", "metric", "value"]
    assert all(name in Path("reports/paper/tables/table1.tex").read_text() for name in catalogue)
    for number, metric in enumerate(["P", "P", "nDCG", "nDCG", "PSP", "PSnDCG"], start=2):
        table = Path(f"reports/paper/tables/table{number}.tex").read_text()
        assert table.count("(generated) &") == 5
        methods = list(paper.METHODS if number in (2, 4) else paper.OWN_METHODS)
        values = scores[scores.metric == f"{metric}@3"].set_index(["dataset", "method"]).value
        rows = [line for line in table.splitlines() if f" {metric}@3 " in line]
        for dataset, row in zip(catalogue, rows, strict=True):
            assert re.findall(r"\d+\.\d\d", row) == [f"{100 * values[dataset, method]:.2f}" for method in methods]
    assert trained(command("snakemake", "--cores", "8", "all")) == []
    assert server.requests.total() == 10


def test_only_what_changed_runs_again(isolated, monkeypatch):
    Path("data.txt").write_text(stand_in())
    write_plugin("centroid", CENTROID)
    write_experiment([{"name": "tags", "path": "data.txt"}], ["centroid", "ridge"], splits=1)
    assert trained(run()) == ["centroid on tags, split 0", "ridge on tags, split 0"]
    first_scores = Path("results/mine/scores.csv").read_text()
    assert str(isolated.parent) not in Path("results/mine/manifest.json").read_text()

    write_plugin("centroid", CENTROID.replace("normalize(Y.T @ normalize(X))", "Y.T @ X"))
    assert trained(run("--config", "splits=2", "ks=1,2")) == [
        "centroid on tags, split 0",
        "centroid on tags, split 1",
        "ridge on tags, split 1",
    ]

    # Undone but for a comment, with the data touched, Snakemake's memory gone and the folder moved.
    write_plugin("centroid", CENTROID + "# A comment.\n")
    Path("data.txt").touch()
    shutil.rmtree(".snakemake")
    monkeypatch.chdir(isolated.rename(isolated.with_name("moved")))
    assert trained(run()) == []
    assert Path("results/mine/scores.csv").read_text() == first_scores

    # Other content, under the same size and modification time.
    before = Path("data.txt").stat()
    Path("data.txt").write_text(stand_in().replace(":1", ":2", 1))
    os.utime("data.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert trained(run("--config", "methods=ridge")) == ["ridge on tags, split 0"]


def test_changing_the_test_labels_changes_no_ranking(isolated):
    data = generate(260, 60, 12, seed=2)
    Path("train.txt").write_text(repository_text(data.X[:200], data.Y[:200]))
    Path("true.txt").write_text(repository_text(data.X[200:], data.Y[200:]))
    Path("false.txt").write_text(repository_text(data.X[200:], data.Y[200:][::-1][:, ::-1]))
    neural = [{"method": name, "params": {"epochs": 3}} for name in ("mlp", "seq2seq", "nar")]
    datasets = [{"name": f"{name}-labels", "train": "train.txt", "test": f"{name}.txt"} for name in ("true", "false")]
    write_experiment(datasets, ["popularity", "ridge", *neural])

    assert len(trained(run())) == 10
    stored = cells()
    for true, false in zip(stored[:5], stored[5:], strict=True):
        assert np.array_equal(true.labels, false.labels)
        assert np.array_equal(true.scores, false.scores)
        assert true.sets is None or (true.sets != false.sets).nnz == 0
    precision = pd.read_csv("results/mine/scores.csv").query("metric == 'P@3'").groupby("dataset").value.mean()
    assert precision["true-labels"] > precision["false-labels"]

    nar = stored[4]
    assert nar.sets.shape == (60, 12)
    assert {"kl", "loss", "validation_loss"} <= nar.record["history"][0].keys()
    assert "epoch 3" in next(Path("results/cells/nar").glob("*.log")).read_text()
    by_hand = xbench.get_method("ridge")().fit(data.X[:200], data.Y[:200]).predict_topk(data.X[200:], 12)[0]
    assert np.array_equal(stored[1].labels, by_hand)


def test_quick_leaves_bibtex_out_and_says_how_to_supply_it(isolated):
    output = command("xbench", "run", "quick", "--cores", "2", "--config", "methods=ridge", "splits=2")
    values = 100 * pd.read_csv("results/quick/scores.csv").query("metric == 'P@3'").value.to_numpy()
    assert f"{values.mean():.2f} ± {abs(values[0] - values[1]) / 2**0.5:.2f}" in output
    summary = output[output.index("Dataset bibtex was left out") :]
    for part in ("Bibtex.zip", "XBENCH_DATA", "Generated", "P@5", f"Report: {isolated}/reports/quick/index.html"):
        assert part in summary


def test_failures_are_reported_and_only_they_are_tried_again(isolated):
    write_plugin("centroid", CENTROID.replace("return self\n", "assert open('mended')\n        return self\n"))
    write_experiment(["generated", {"name": "late", "path": "late.txt"}], ["centroid", "popularity"], splits=1)
    output = run(succeeds=False)
    page = Path("reports/mine/index.html").read_text()
    assert "centroid" not in output.split("Precision at k")[-1]
    for text in (output, page):
        assert "FileNotFoundError" in text
        assert "late is missing" in text
    assert set(pd.read_csv("results/mine/scores.csv").method) == {"popularity"}
    assert str(isolated.parent) not in Path("results/mine/manifest.json").read_text()

    Path("mended").touch()
    assert trained(run(succeeds=False)) == ["centroid on generated, split 0"]
    Path("late.txt").write_text(stand_in())
    assert trained(run()) == ["centroid on late, split 0", "popularity on late, split 0"]


def test_a_method_that_cannot_fit_declines_until_the_limit_is_raised(isolated):
    write_plugin("centroid", CENTROID + "\n    def estimate_memory(self, X, Y):\n        return 2**50\n")
    write_experiment(["generated"], ["centroid"], splits=1)
    output = run()
    for text in (output, Path("reports/mine/index.html").read_text(), Path("reports/mine/tables.tex").read_text()):
        assert "centroid did not start on 1 of 1 splits of Generated: it would need about 1,048,576." in text
    assert "<td>too large</td>" in Path("reports/mine/index.html").read_text()
    assert "too large" in Path("reports/mine/tables/table2.tex").read_text()
    assert trained(run()) == []
    assert trained(run("--config", "limits={memory_gb: 2000000}")) == ["centroid on generated, split 0"]
    assert "too large" not in Path("reports/mine/index.html").read_text()


def test_relative_paths_count_from_where_the_command_was_typed(isolated, monkeypatch):
    (folder := Path("data/tiny")).mkdir(parents=True)
    (folder / "data.txt").write_text(stand_in())
    Path("mine.yaml").write_text(yaml.safe_dump({"tiny": entry([{"path": "data.txt", "files": {"data.txt": {}}}])}))
    for name, value in {"DATA": "data", "CATALOGUE": "mine.yaml", "CELLS": "my cells"}.items():
        monkeypatch.setenv(f"XBENCH_{name}", value)
    settings = ["datasets=tiny", "methods=popularity", "splits=1"]
    command("snakemake", "all", "-s", bundled("Snakefile"), "--cores", "1", "--directory", "out", "--config", *settings)
    assert len(list(Path("my cells").glob("popularity/*.npz"))) == 1
    assert Path("out/reports/paper/index.html").exists()


def test_a_mistake_stops_the_run_with_one_line(isolated):
    write_experiment(["generated"], ["rigde"])
    output = run(succeeds=False)
    assert "xbench: unknown method 'rigde'; did you mean 'ridge'?" in output
    assert "Traceback" not in output
