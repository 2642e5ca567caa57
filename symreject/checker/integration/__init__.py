"""The search for rules that work out integrals. Nothing here is trusted."""
