"""`python -m metal2vulkan`."""

from metal2vulkan.cli import main

raise SystemExit(main())
