"""`--serve`: one JSON request a line on standard input, and one reply a line on standard output.

standard input -> lines -> requests -> a thread for each job -> replies -> outbox -> standard output
                                        (it waits for a worker)

`docs/hosts.md` has the protocol, and `loop.py` puts the parts together.
"""
