"""From files to displays and prose, as tokens that know their place."""
