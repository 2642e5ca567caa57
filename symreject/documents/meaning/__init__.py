"""From trees to SymPy, in the notation of a section."""
