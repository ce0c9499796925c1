"""The pages that staff and patients see. `app.web.routes` lists their routers."""
