"""How work runs: threads, memory, interrupts, vector instructions and configuration."""
