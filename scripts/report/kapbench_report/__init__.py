"""Draws kapbench's result files. Statistics and verdicts come from the files, never from here."""
