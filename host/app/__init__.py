"""The server side of the web app: its files, its logins, and what it shows of a folder."""
