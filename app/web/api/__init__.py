"""The REST API. `app.web.routes` lists its routers."""
