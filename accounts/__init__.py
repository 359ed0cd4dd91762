"""Who: users, teams, tokens and signing in."""
