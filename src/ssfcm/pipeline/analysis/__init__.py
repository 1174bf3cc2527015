"""An analysis, which clusters a user's own table, for the command line and the workflow alike."""
