"""Plan a trial: the terms on a form, and the power that fills in beside them."""
