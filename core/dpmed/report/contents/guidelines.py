"""An appendix that points each topic of two reporting guidelines to its section, or leaves it to the authors."""

from collections.abc import Collection, Iterator

from dpmed.analysis.fitted import Fitted
from dpmed.report.choices import SECTIONS
from dpmed.report.contents.references import cited
from dpmed.report.document import Block, Paragraph, Row
from dpmed.report.tables.cells import row_of, table_of, words

OPENING = (
    "These tables show where this report touches the topics of AGReMA, for mediation analyses (Lee et al., 2021), and "
    "of BARG, for Bayesian analyses (Kruschke, 2021). The topics are in dpmed's words. They are an aid to filling in "
    "the guidelines' own checklists, and no claim of compliance. Whatever is marked “Open” only the authors can supply."
)
# A topic, the sections that speak to it, and what is left to the authors.
Topic = tuple[str, tuple[str, ...], str]
AGREMA: tuple[Topic, ...] = (
    ("Title and abstract", (), "say that mediation is analysed"),
    ("Background", (), "why this mechanism is plausible"),
    ("Aim of the analysis", ("summary",), "whether it was planned in advance"),
    ("Registration and protocol", (), "where they can be found"),
    ("Design and source of the data", ("methods",), "the trial's design and setting"),
    ("Who could take part", (), "eligibility and recruitment"),
    ("Sample size", (), "how it was chosen"),
    ("Effects of interest", ("assumptions", "methods"), ""),
    ("Causal diagram", ("assumptions",), "any further causes"),
    ("Causal assumptions", ("assumptions",), "why they are credible here"),
    ("Measurement", ("participants",), "how and when each variable was measured"),
    ("Level of measurement", ("participants",), "confirm whether people or clusters were randomised"),
    ("Statistical methods and missing values", ("methods",), ""),
    ("Methods of sensitivity analysis", ("methods", "sensitivity"), ""),
    ("Ethics", (), "approval and consent"),
    ("Participants analysed", ("participants",), "reasons for missing values"),
    ("Estimates and their uncertainty", ("summary", "effects"), ""),
    ("Results of sensitivity analysis", ("sensitivity", "other_models"), "which values are plausible"),
    ("Limitations", ("checks",), "their discussion"),
    ("Interpretation and implications", (), "for practice and research"),
    ("Funding and conflicts of interest", (), "their declaration"),
    ("Access to data and code", ("reproducibility",), "where they can be had"),
)
BARG: tuple[Topic, ...] = (
    ("Goals, and why the analysis is Bayesian", ("summary",), "the reasons, for this readership"),
    ("Variables", ("participants",), ""),
    ("Likelihood and parameters", ("methods",), ""),
    ("Priors", ("methods",), "why they suit this trial"),
    ("The model in formulas or code", (), "cite the method pages of dpmed's manual"),
    ("Prior predictive check", (), "this report holds none"),
    ("Software", ("reproducibility",), ""),
    ("Convergence and effective sample size", ("checks",), "BARG asks for every parameter; these cover the effects"),
    ("Posterior predictive check", ("checks",), ""),
    ("Summary of the posterior", ("summary", "effects"), ""),
    ("Decisions and Bayes factors", (), "any decision rule; dpmed gives no Bayes factors"),
    ("Sensitivity to the priors", ("checks",), ""),
    ("Seed, settings and versions", ("reproducibility",), ""),
    ("Sharing of script, data and draws", (), "where they are kept; the QC bundle holds them"),
)


def guidelines(result: Fitted, chosen: Collection[str]) -> Iterator[Block]:
    def row(topic: str, sections: tuple[str, ...], left: str) -> Row:
        places = "; ".join(SECTIONS[name] + ("" if name in chosen else " (left out)") for name in sections)
        return row_of(topic, places or "—", f"Open: {left}" if left else "—")

    yield Paragraph(OPENING)
    columns = [words("Topic"), words("In this report"), words("For the authors")]
    for name, topics in (("AGReMA", AGREMA), ("BARG", BARG)):
        yield table_of(
            result, result.whole_fits, name.lower(), f"Topics of {name}", columns, (row(*each) for each in topics)
        )
    if "methods" not in chosen:  # whose list would have them
        yield Paragraph("References", "heading")
        yield from cited(OPENING)
