"""The files that `m2v-gates init` writes."""
