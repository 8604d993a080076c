"""The `caffe` command, one module for each subcommand."""
