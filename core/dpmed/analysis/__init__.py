"""From a table and a spec to a result: the steps that the window, the command line and the API share."""
