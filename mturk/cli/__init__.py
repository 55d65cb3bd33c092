"""The subcommands that `mturk` and `prolific` share."""
