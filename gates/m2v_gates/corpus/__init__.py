"""What to run: manifests, pinned wheels, cases, samples and selections."""
