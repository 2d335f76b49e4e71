"""Writing an experiment's report: a page, one LaTeX fragment a table, and a document that holds them all."""

import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from xbench.experiment.plan import Plan
from xbench.experiment.results import Results, results_folder
from xbench.experiment.scoring import score_experiment
from xbench.files import write_text
from xbench.report.latex import escape
from xbench.report.tables import build_tables

HTML = Environment(
    loader=PackageLoader("xbench.report"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    autoescape=True,
)
# Braces belong to LaTeX. Every value is escaped, so no template can forget to.
LATEX = HTML.overlay(
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    comment_end_string="#>",
    autoescape=False,
    finalize=escape,
)


def report_folder(experiment: str) -> Path:
    return Path("reports") / experiment


def score_and_render(plan: Plan) -> Results:
    name = plan.experiment.name
    results = score_experiment(plan)
    results.save(results_folder(name))
    render(results, report_folder(name))
    return results


def render(results: Results, folder: Path) -> None:
    tables, name = build_tables(results), results.manifest.experiment["name"]
    context = {"name": name, "label": re.sub(r"[^A-Za-z0-9]+", "-", name)}
    fragments = {
        folder / "tables" / f"table{table.number}.tex": LATEX.get_template("table.tex").render(context, table=table)
        for table in tables
    }
    for path, text in fragments.items():
        write_text(path, text)
    for path in set((folder / "tables").glob("table[0-9]*.tex")) - fragments.keys():
        if path.stem.removeprefix("table").isdecimal():
            path.unlink()  # from a run with other methods
    write_text(folder / "tables.tex", LATEX.get_template("tables.tex").render(context, tables=tables))
    page = HTML.get_template("index.html").render(context, tables=tables, manifest=results.manifest)
    write_text(folder / "index.html", page)
