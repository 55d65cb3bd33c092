"""The Models pages of the dashboard."""
