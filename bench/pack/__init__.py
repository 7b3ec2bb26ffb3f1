"""Builds benchmark programs into a pack, and measures one."""
