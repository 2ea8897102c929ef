"""Coding a table, and refusing one that cannot be analysed."""

from dataclasses import replace

import numpy as np

from dpmed.coding.imputations import refuse_unlike_levels, stack_of
from dpmed.coding.outcome import code_outcome
from dpmed.coding.pooling import arms_of, pooled, pooling_notes, refuse_parts_of_pools
from dpmed.coding.roles import choose_arms, not_a_moderator, spelled_as_in, subgroups_of
from dpmed.coding.sampling import code_cluster, refuse_unlike_clusters, sampling_weights, vet_clusters
from dpmed.data.columns import levels_of, written_as_percent
from dpmed.data.comparisons import CodedTable, Comparison, as_analysed, comparisons_of
from dpmed.data.disclosures import disclosures
from dpmed.data.stops import check_data
from dpmed.data.table import Table
from dpmed.data.trial import Variable
from dpmed.data.variables import categorical, code_auxiliary, code_covariate, code_mediator
from dpmed.data.vetting import vet_covariates, vet_fit, vet_mediators
from dpmed.errors import InputError
from dpmed.spec import Spec
from dpmed.wording import people, quoted


def _vet(table: Table, comparison: Comparison, roles: Spec) -> None:
    for each in comparison.sets:
        with each.named_in_errors():
            vet_fit(table, as_analysed(each.randomised, roles.missing), each.randomised, each.subgroup)
            vet_clusters(table, each)
            if each.subgroup is None:
                vet_covariates(each.randomised, roles)
                vet_mediators(each.randomised)
    refuse_unlike_clusters(comparison)
    refuse_unlike_levels(comparison)


def code_table(given: Table, spec: Spec, simulated: bool = False) -> tuple[CodedTable, list[Comparison], list[str]]:
    """With its comparisons, and a sentence for each row left out, cell recoded or column taken as it is."""
    roles = spelled_as_in(given, spec)
    stack = stack_of(given, roles)
    # Imputed sets are coded together, so that they share their levels. What counts people looks at the first.
    table, in_first = stack.table, stack.in_first
    unpooled = arms_of(table, roles, pool=False)
    arms = pooled(unpooled, roles.pool)
    refuse_parts_of_pools(unpooled, arms, roles)
    control, actives = choose_arms(arms, roles)
    in_study = np.isin(arms.codes, [control, *actives])
    weights = sampling_weights(table, roles.weights, in_study) if roles.weights else in_study
    unweighted, in_study = int((in_first & in_study & (weights == 0)).sum()), weights > 0
    study = table.take(in_study)
    counted = in_study & in_first
    first = table.take(counted) if stack.sets else study
    accepted = [] if simulated else check_data(table.take(in_first), first, roles, arms.take(counted), control)
    family, outcome = code_outcome(study, str(roles.outcome), roles)
    mediators = tuple(code_mediator(study, column, roles) for column in roles.mediator)
    if roles.mediator_order and all(each.levels != roles.mediator_order for each in mediators):
        raise InputError(f"No mediator has the levels {quoted(roles.mediator_order)}.", field="mediator_order")
    for column in roles.covariates if stack.sets else ():
        code_covariate(first, column, roles)  # in the stack, an ID would pass for a category
    adjusted_for = dict.fromkeys(filter(None, [*roles.covariates, roles.moderator]))
    covariates = tuple(code_covariate(study, column, roles) for column in adjusted_for)
    if any(each.levels for each in covariates if each.name == roles.moderator):
        raise not_a_moderator(str(roles.moderator))
    auxiliary = tuple(code_auxiliary(study, column, roles) for column in roles.auxiliary)
    subgroups = subgroups_of(study, roles.subgroup) if roles.subgroup else None
    if roles.missing == "no_event" and family.event(outcome) is None:
        raise InputError("A missing outcome can count as no event only when the outcome is binary.", field="missing")

    treatment = categorical(table, arms, [control, *actives]).take(in_study)
    subgroup = categorical(table, subgroups) if subgroups else None
    coded = CodedTable(stack.rows[in_study], treatment, family, outcome, mediators, covariates, subgroup)
    coded = replace(coded, imputation=stack.sets and stack.sets.take(in_study))
    coded = replace(coded, auxiliary=auxiliary, paths=roles.paths, moderator=roles.moderator)
    if roles.cluster:
        coded = replace(coded, cluster=code_cluster(study, roles.cluster, coded.sets))
    if roles.weights:
        coded = replace(coded, weights=Variable(roles.weights, table.label(roles.weights), weights[in_study]))
    one_set = replace(coded.take(coded.sets[0]), rows=np.flatnonzero(counted), imputation=None)
    coded, prepared = family.prepare(study, coded, roles)
    if stack.sets:
        prepared = family.prepare(first, one_set, roles)[1]
    comparisons = []
    for each in comparisons_of(coded, roles.missing):
        _vet(given, each, roles)
        comparisons.append(each)
    variables = [outcome, *mediators, *auxiliary, *covariates]
    spelled = [arms, *filter(None, [subgroups]), *(levels_of(study, each.name) for each in variables if each.levels)]
    notes = list(pooling_notes(unpooled, roles.pool, counted))
    notes += disclosures(arms.take(in_first), one_set, spelled, comparisons)
    if unstated := [each.name for each in mediators if each.unordered and each.name not in roles.categorical]:
        notes.append(f"Taken to have levels in no order: {quoted(unstated)}.")
    if unweighted:
        notes.append(f"Left out, since “{roles.weights}” is 0: {people(unweighted)}.")
    if percentages := [each.name for each in variables if not each.levels and written_as_percent(study, each.name)]:
        notes.append(f"Percentages were read as numbers, in percentage points, in {quoted(percentages)}.")
    return coded, comparisons, [*stack.notes, *notes, *prepared, *accepted]
