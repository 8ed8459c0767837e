"""From bitcode or IR text to the IR. Nothing after this step touches text."""
