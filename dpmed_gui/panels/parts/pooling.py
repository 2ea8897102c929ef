"""What each step says of imputed data. A sentence that does not apply is empty."""

from dpmed.analysis.plan import Plan


def pooled(plan: Plan) -> str:
    return f"The effects pool the {plan.sets:,} imputed sets in “{plan.label(plan.spec.imputation or '')}”." * (
        plan.sets > 1
    )


def plotted(plan: Plan) -> str:
    return "Counts of people, and the data in plots, are of the first set." * (plan.sets > 1)


def checked(plan: Plan) -> str:
    text = "Overlap and the data in plots are of the first imputed set. Predictive p-values are means over the sets."
    return text * (plan.sets > 1)


def traced(plan: Plan) -> str:
    text = f"Each chain takes the {plan.sets:,} imputed sets in turn. R-hat and ESS are within sets."
    return text * (plan.sets > 1)
