"""Questions about the IR. An analysis returns its answer and changes nothing."""
