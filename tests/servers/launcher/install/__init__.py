"""One module per package source. Each installs into the shared cache."""
