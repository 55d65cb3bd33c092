"""Claim, submit, release: the only code that changes who holds what.

Every change is made inside `lock.locked()`. docs/architecture.md explains why a claim's cost does
not grow with the number of tasks.
"""
