"""Tables, from scores made up for the test."""

import html
import os
import re
import shutil
import subprocess
import unicodedata

import pandas as pd
import pytest

from xbench.experiment.results import SCORE_COLUMNS, CellResult, DatasetResult, Manifest, MethodResult, Results
from xbench.report import paper
from xbench.report.render import render
from xbench.report.tables import Entry, Figure, build_tables

AWKWARD = r"[a]<script>&_%$#{x}\input~^|--é"


def dataset(name, splits=3, shape=None, **changes):
    fields = {
        "name": name,
        "dataset": name,
        "title": name.title(),
        "domain": "Text",
        "citation": "",
        "propensity": (0.55, 1.5),
        "problem": None,
        "statistics": dict(zip(paper.STATISTICS, shape or paper.TABLE_1.get(name, (5, 4, 30, 20)), strict=True)),
        "fingerprint": "f",
        "filter_fingerprint": None,
        "split_fingerprints": ["f"] * splits,
    }
    return DatasetResult(
        **dict.fromkeys(["generated", "optional", "official", "filter_missing"], False) | fields | changes
    )


def results(datasets, values, published="none"):
    """`values` holds each method's score on each split, for every metric. None is a failure."""
    metrics = [f"{metric}@{k}" for metric in ("P", "nDCG", "PSP", "PSnDCG", "recall") for k in (1, 3, 5)]
    rows, cells = [], []
    for each in datasets:
        for method, by_split in values.items():
            for split, value in enumerate(by_split[: len(each.split_fingerprints)]):
                problem = f"it broke: {AWKWARD}" if value is None else None
                cells.append(CellResult(dataset=each.name, method=method, split=split, key="k", problem=problem))
                rows += [] if problem else [(each.name, method, split, metric, value) for metric in metrics]
    methods = [
        MethodResult(name=name, method=name, title=paper.METHODS.get(name, name), source_hash="h") for name in values
    ]
    experiment = {"name": "my_test", "ks": [1, 3, 5], "published": published}
    manifest = Manifest(experiment=experiment, datasets=datasets, methods=methods, cells=cells)
    return Results(manifest, pd.DataFrame(rows, columns=list(SCORE_COLUMNS)))


def table(number, *arguments, **keywords):
    return next(each for each in build_tables(results(*arguments, **keywords)) if each.number == number)


def first_row(table):
    return dict(zip(table.headings[2:], table.groups[0][1][0].entries, strict=True))


def test_mean_sample_deviation_and_ties_for_best():
    row = first_row(table(2, [dataset("bibtex")], {"a": [0.1, 0.2, 0.6], "b": [0.3, 0.3, 0.30001], "c": [0.09] * 3}))
    assert [entry.main for entry in row.values()] == [
        Figure("30.00", "26.46", best=True),
        Figure("30.00", "0.00", best=True),
        Figure("9.00", "0.00"),
    ]


def test_one_split_has_no_deviation_and_fewer_splits_are_declared():
    assert first_row(table(2, [dataset("wiki10", 1)], {"a": [0.5]}))["a"].main == Figure("50.00", best=True)
    partial = table(2, [dataset("bibtex")], {"a": [0.2, None, 0.4], "b": [None] * 3})
    assert first_row(partial) == {
        "a": Entry(Figure("30.00", "14.14", best=True, splits="2/3")),
        "b": Entry(None, cause="failed"),
    }
    assert any(note.startswith("b has no result on 3 of 3 splits of Bibtex: it broke") for note in partial.notes)


@pytest.mark.parametrize("mode", ["fill", "beside"])
def test_published_figures_are_marked_and_never_bold(mode):
    precision = table(2, [dataset("bibtex")], {"ridge": [0.4] * 3, "nar": [0.5] * 3}, mode)
    assert " ".join(precision.headings[2:]) == "nAR ridge Seq2Seq† SLEEC† FastXML† PD-Sparse† LEML† CPLST† CS† ML-CSSP†"
    row = first_row(precision)
    assert row["Seq2Seq†"] == Entry(Figure("93.57", "0.73", published=True))
    beneath = Figure("49.92", "1.3", published=True) if mode == "beside" else None
    assert row["nAR"] == Entry(Figure("50.00", "0.00", best=True), beneath)
    assert "† Published by Barezi et al. 2020, not measured here." in precision.notes


def test_a_published_figure_never_takes_the_place_of_a_failed_one():
    assert first_row(table(3, [dataset("bibtex")], {"nar": [None] * 3}, "fill"))["nAR"] == Entry(None, cause="failed")


def test_each_table_shows_what_the_paper_printed_in_that_table():
    tables = [table(number, [dataset("mediamill")], {"ridge": [0.1] * 3}, "fill") for number in (4, 5)]
    assert [each.groups[0][1][1].entries[each.headings.index("nAR†") - 2].main.value for each in tables] == [
        "58.64",
        "66.05",
    ]


@pytest.mark.parametrize(("sizes", "marked"), [((17413, 1935), "SLEEC†"), ((15539, 3809), "nAR†")])
def test_figures_from_the_other_split_of_eurlex_are_marked(sizes, marked):
    precision = table(2, [dataset("eurlex", shape=(5000, 3993, *sizes))], {"ridge": [0.1] * 3}, "fill")
    assert [name for name in ("nAR†", "SLEEC†") if first_row(precision)[name].main.other_split] == [marked]
    assert any("15539/3809" in note for note in precision.notes)


def test_ones_own_data_gets_no_published_figures_and_generated_data_says_so():
    precision = table(2, [dataset("bibtex", dataset=None, generated=True)], {"nar": [0.5] * 3}, "beside")
    assert first_row(precision) == {"nAR": Entry(Figure("50.00", "0.00", best=True))}
    assert precision.groups[0][0] == "Bibtex (generated)"


def test_results_read_back_whole(tmp_path):
    original = results([dataset("NA"), dataset("007")], {"nan": [0.1, 1 / 3, None]})
    original.save(tmp_path)
    restored = Results.read(tmp_path)
    assert restored.manifest == original.manifest
    assert restored.scores.to_numpy().tolist() == original.scores.to_numpy().tolist()


def test_tables_of_an_earlier_run_do_not_linger(tmp_path):
    render(results([dataset("bibtex")], {"nar": [0.5] * 3}), tmp_path)
    assert (tmp_path / "tables" / "table3.tex").exists()
    render(results([dataset("bibtex")], {"ridge": [0.5] * 3}), tmp_path)
    assert not (tmp_path / "tables" / "table3.tex").exists()


@pytest.fixture
def awkward_report(tmp_path):
    missing = dataset("wiki10", 0, statistics={}, problem=AWKWARD)
    datasets = [*map(dataset, list(paper.TABLE_1)[:4]), missing, dataset("mine", title=AWKWARD, domain="α≥日本\x07")]
    values = {"seq2seq": [0.5, 0.6, None], "nar": [0.7] * 3, AWKWARD: [0.1] * 3}
    render(results(datasets, values, "beside"), tmp_path)
    return tmp_path


def test_text_stays_text_in_html(awkward_report):
    page = (awkward_report / "index.html").read_text()
    assert "<script" not in page
    assert f">{AWKWARD}</th>" in html.unescape(page)
    assert "<strong>70.00<small> ± 0.00</small></strong>" in page
    assert re.search(r'<i class="published"[^>]*>93.57<small> ± 0.73</small><sup>†', page)


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")) and not os.environ.get("CI"),
    reason="pdflatex or pdftotext is not installed",
)
def test_the_latex_compiles_fits_the_page_and_prints_text_as_it_is(awkward_report):
    log = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "tables.tex"], cwd=awkward_report, capture_output=True
    )
    assert log.returncode == 0, log.stdout[-2000:]
    assert b"Overfull" not in log.stdout
    assert b"too large" not in log.stdout
    printed = subprocess.check_output(["pdftotext", "tables.pdf", "-"], cwd=awkward_report, text=True)
    assert AWKWARD in unicodedata.normalize("NFC", printed)
    assert all(f"Table {number}:" in printed for number in range(1, 12))
    assert r"\textbf{70.00\,$\pm$\,0.00}" in (awkward_report / "tables" / "table2.tex").read_text()
