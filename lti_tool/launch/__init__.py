"""From an LMS to a page: its registration, logins, launches and rosters."""
