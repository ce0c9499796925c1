"""Single sign-on through a clinic's own OpenID Connect provider."""
