"""Coding a table, and refusing one that cannot be analysed."""

from dataclasses import replace

import numpy as np

from dpmed.coding.outcome import code_outcome
from dpmed.coding.roles import choose_arms, spelled_as_in, subgroups_of
from dpmed.coding.sampling import code_cluster, sampling_weights, vet_clusters
from dpmed.data.columns import levels_of, written_as_percent
from dpmed.data.comparisons import CodedTable, Comparison, as_analysed, comparisons_of
from dpmed.data.disclosures import disclosures
from dpmed.data.stops import check_data
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.data.variables import categorical, code_covariate, code_mediator
from dpmed.data.vetting import vet_covariates, vet_fit
from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed.wording import people, quoted


def code_table(table: Table, spec: Spec) -> tuple[CodedTable, list[Comparison], list[str]]:
    """With its comparisons, and a sentence for each row left out, cell recoded or column taken as it is."""
    roles = spelled_as_in(table, spec)
    arms = levels_of(table, str(roles.treatment))
    control, actives = choose_arms(arms, roles)
    in_study = np.isin(arms.codes, [control, *actives])
    weights = sampling_weights(table, roles.weights, in_study) if roles.weights else in_study
    unweighted, in_study = int((in_study & (weights == 0)).sum()), weights > 0
    study = table.take(in_study)
    accepted = check_data(table, study, roles, arms.names[control])
    family, outcome = code_outcome(study, str(roles.outcome), roles)
    mediators = tuple(code_mediator(study, column, roles) for column in roles.mediator)
    if roles.mediator_order and all(each.levels != roles.mediator_order for each in mediators):
        raise InputError(f"No mediator has the levels {quoted(roles.mediator_order)}.", field="mediator_order")
    covariates = tuple(code_covariate(study, column, roles) for column in roles.covariates)
    subgroups = subgroups_of(study, roles.subgroup) if roles.subgroup else None
    if roles.missing == "no_event" and family.event(outcome) is None:
        raise InputError("A missing outcome can count as no event only when the outcome is binary.", field="missing")

    treatment = categorical(table, arms, [control, *actives]).take(in_study)
    subgroup = categorical(table, subgroups) if subgroups else None
    coded = CodedTable(np.flatnonzero(in_study), treatment, family, outcome, mediators, covariates, subgroup)
    if roles.cluster:
        coded = replace(coded, cluster=code_cluster(study, roles.cluster))
    if roles.weights:
        coded = replace(coded, weights=Variable(roles.weights, table.label(roles.weights), weights[in_study]))
    coded, prepared = family.prepare(study, coded, roles)
    comparisons = []
    for each in comparisons_of(coded, roles.missing):
        vet_fit(table, as_analysed(each.randomised, roles.missing), each.randomised, each.subgroup)
        vet_clusters(table, each)
        if each.subgroup is None:
            vet_covariates(each.randomised, roles)
        comparisons.append(each)
    variables = [outcome, *mediators, *covariates]
    spelled = [arms, *filter(None, [subgroups]), *(levels_of(study, each.name) for each in variables if each.levels)]
    notes = disclosures(arms, coded, spelled, comparisons)
    if unweighted:
        notes.append(f"Left out, since “{roles.weights}” is 0: {people(unweighted)}.")
    if percentages := [each.name for each in variables if not each.levels and written_as_percent(study, each.name)]:
        notes.append(f"Percentages were read as numbers, in percentage points, in {quoted(percentages)}.")
    return coded, comparisons, [*notes, *prepared, *accepted]
