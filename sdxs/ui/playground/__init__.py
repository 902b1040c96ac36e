"""The playground: a live conversation under the recovery loop."""
