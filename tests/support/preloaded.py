"""Importing this imports all of the server, so that a forked one starts at once."""

from app.settings import Settings
from app.web.server import create_app

create_app(Settings())
