"""Finds the commit that broke a case.

`cases` and `translators` fetch what a commit holds, and `trials` measures the one with the other.
`symptoms` says whether such a trial is good or bad, and `search` chooses the commits to try.
`diagnosis` lists the symptoms of the bad revision, `records` reads what the baselines said of the
case, and `inquiry` puts it all together.
"""
