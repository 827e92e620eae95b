"""Writing results.json, tables.md and the plots."""

import json
import shlex
from pathlib import Path
from typing import Any

from tabulate import tabulate

from fairseq_styletx.evaluation.metrics import Score
from fairseq_styletx.evaluation.protocols import HEADINGS
from fairseq_styletx.formats.lines import write_lines
from reproduction.analysis import Analysis
from reproduction.claims import Claim, Figures, compare
from reproduction.judging import ScoredRun

FORMAT_VERSION = 1
TITLES = {"sedae": "SE-DAE, Table IV", "wst": "WST, Table 3", "edit": "The default recipe"}
SHOWN = ["accuracy", "bleu", "g2", "self_bleu", "self_g2", "perplexity"]


def _plain(score: Score) -> dict[str, Any]:
    return {"value": round(score.value, 4), "interval": [round(x, 4) for x in score.interval]}


def _markdown(rows: list[dict[str, str]]) -> str:
    return tabulate(rows, "keys", "github", disable_numparse=True) + "\n"


def _variant_rows(table: list[ScoredRun], split: str, papers: Figures) -> list[dict[str, str]]:
    rows = []
    for scored in table:
        variant, scores = scored.run.variant, scored.splits[split]
        row = {"Variant": variant.title}
        row |= {HEADINGS[metric]: f"{scores[metric]:.1f}" for metric in SHOWN if metric in scores}
        if variant.key in papers:
            row["Paper's Acc, BLEU, G2"] = ", ".join(map(str, papers[variant.key].values()))
        rows.append(row | {"Own minutes": f"{scored.own_seconds / 60:.1f}"})
    return rows


def _claim_row(claim: Claim, papers: Figures) -> dict[str, str]:
    reported = "" if claim.reported is None else f"{claim.reported:+.1f}"
    return {
        "Claim": claim.text,
        "Measure": HEADINGS.get(claim.measure, claim.measure.replace("_", " ")),
        **({"Paper": reported} if papers else {}),
        "Ours": format(claim.difference, "+.2f" if claim.measure == "relevance" else "+.1f"),
        "Verdict": claim.verdict,
    }


def _entry(scored: ScoredRun, papers: Figures) -> dict[str, Any]:
    variant = scored.run.variant
    return {
        "table": variant.table,
        "variant": variant.name,
        "title": variant.title,
        **scored.splits,
        "paper": papers.get(variant.key),
        "reranked": variant.rerank,
        "seconds": scored.run.seconds,
        "own_seconds": round(scored.own_seconds, 1),
        "commands": [shlex.join(stage.command) for stage in variant.stages if stage.command],
    }


def write_report(
    out: Path,
    settings: dict[str, Any],
    scored: list[ScoredRun],
    analyses: list[Analysis],
    papers: Figures,
) -> str:
    """Returns the tables."""
    claims = compare({row.run.variant.key: row.splits["test"] for row in scored}, papers)
    claims += [claim for analysis in analyses for claim in analysis.claims]
    lines = ["± is half the width of a 95% bootstrap interval.\n"]
    for name, title in TITLES.items():
        if not (table := [row for row in scored if row.run.variant.table == name]):
            continue
        lines += [f"## {title}\n", _markdown(_variant_rows(table, "test", papers))]
        lines += [_markdown([_claim_row(claim, papers) for claim in claims if claim.table == name])]
        lines += ["On validation data:\n", _markdown(_variant_rows(table, "valid", {}))]
    for analysis in analyses:
        if analysis.figure:
            analysis.figure.savefig(out / f"{analysis.name}.png", dpi=100)
    results = {
        "version": FORMAT_VERSION,
        "settings": settings,
        "variants": [_entry(row, papers) for row in scored],
        "claims": [vars(claim) | {"verdict": claim.verdict} for claim in claims],
        "figures": {analysis.name: analysis.values for analysis in analyses},
    }
    text = json.dumps(results, indent=2, ensure_ascii=False, default=_plain)
    write_lines(out / "results.json", [text])
    write_lines(out / "tables.md", lines)
    return "\n".join(lines)
