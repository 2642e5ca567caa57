"""Results for people and programs: terminal text, JSON, HTML pages and figures."""
