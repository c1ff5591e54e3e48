"""Broken clusters for the advice suite: their scenes, their causes, and the table of states."""
