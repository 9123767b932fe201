"""Compiled loops: arrays in, arrays out, and no knowledge of tutorials, defaults or stop rules."""
