"""AgEnD Hermes: the program that joins chat, agents and memory."""

__version__ = "0.2.0"
