"""The admin site, what its pages share, and the pages of users, tokens and the audit log."""
