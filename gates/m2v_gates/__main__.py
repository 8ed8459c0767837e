"""`python -m m2v_gates`."""

from m2v_gates.cli import main

raise SystemExit(main())
