"""dpmed analyze, and dpmed example."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from dpmed.cli.flags import with_flags
from dpmed.cli.output import Output
from dpmed.errors import InputError
from dpmed.spec import Presentation, Sensitivity, Settings, Spec
from dpmed.spec.dp_priors import DpPriors
from dpmed.spec.regression_priors import RegressionPriors
from dpmed.spec.roles import Roles
from dpmed.spec.sampling import Sampling
from dpmed.spec.source import Source

NO_REFIT_GROUPS: dict[str, type[Settings]] = {
    "Sensitivity and scale": Sensitivity,
    "Words and look of the report": Presentation,
}
spec_flags = with_flags(
    {
        "Roles": Roles,
        "Reading the file": Source,
        "Priors of the Dirichlet-process model": DpPriors,
        "Priors of the regression model": RegressionPriors,
        "Sampling": Sampling,
        **NO_REFIT_GROUPS,
        "Model": Spec,
    }
)


def _planned(settings: dict[str, Any]) -> dict[str, Any]:
    if "plan" not in settings:
        return settings
    from dpmed.project.plans import under_plan

    return under_plan(settings)


@spec_flags
def analyze(
    file: Annotated[Path, Parameter(help="The trial's data.")], /, *, output: Output | None = None, **settings: Any
) -> int:
    """Analyse a trial."""
    from dpmed.cli.session import Session

    recipe = settings.get("build", "{")
    session = Session(output or Output(), file, None if recipe.startswith("{") else Path(recipe))
    return session.analyse(Spec.checked(_planned(settings)))


@spec_flags
def example(
    name: Annotated[
        Literal["weight", "heart_failure"],
        Parameter(help="weight has a binary outcome, and the other a time to event."),
    ] = "weight",
    /,
    *,
    copy_to: Annotated[Path | None, Parameter(help="Also write its data to this new CSV file.")] = None,
    output: Output | None = None,
    **settings: Any,
) -> int:
    """Analyse a simulated trial that comes with dpmed. Flags change its settings."""
    from dpmed.atomic import atomic_write
    from dpmed.cli.session import Session
    from dpmed.example import EXAMPLES, example_path, example_table

    if copy_to:
        contents = example_path(name).read_bytes()
        if copy_to.is_file() and (copy_to.stat().st_size != len(contents) or copy_to.read_bytes() != contents):
            raise InputError(f"{copy_to.name} already holds other data.", field="copy_to", fix="Choose another name.")
        with atomic_write(copy_to) as stream:
            stream.write(contents)
    spec = EXAMPLES[name].spec.replace(**_planned(settings))
    return Session(output or Output(), example_path(name)).analyse(spec, example_table(name))
