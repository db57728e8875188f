"""Fresh, checked variants of vision-language benchmarks.

The commands, the config and the stored formats are the public interface. Modules are internal.
"""

__version__ = "0.1.0"
