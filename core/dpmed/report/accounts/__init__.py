"""What a report says of each kind of outcome, beyond the family's own names. One file for each that needs more."""

from dpmed.data.trial import Trial
from dpmed.report.accounts.account import Account
from dpmed.report.accounts.count import CountAccount
from dpmed.report.accounts.grades import GradesAccount
from dpmed.report.accounts.time_to_event import TimeAccount

_ACCOUNTS: dict[str, type[Account]] = {"count": CountAccount, "ordinal": GradesAccount, "time_to_event": TimeAccount}


def account_of(trial: Trial) -> Account:
    """Of the mean that the trial's family speaks of."""
    return _ACCOUNTS.get(trial.family.name, Account)(trial)
