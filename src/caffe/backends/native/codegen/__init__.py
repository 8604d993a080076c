"""LLVM IR, machine code, and what the processor offers."""
