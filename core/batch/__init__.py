"""Renders from files to files."""
