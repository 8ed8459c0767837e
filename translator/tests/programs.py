"""The programs that these tests run."""

import os
import subprocess
import sys


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def assembled(text):
    command = ["spirv-as", "--preserve-numeric-ids", "--target-env", "spv1.6", "-", "-o", "-"]
    return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


COMMAND = (sys.executable, "-m", "metal2vulkan")


def command(*arguments, **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done
