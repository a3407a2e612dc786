"""The `tftrun` command."""
