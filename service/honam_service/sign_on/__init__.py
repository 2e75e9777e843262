"""OpenID Connect: the provider, its access tokens, and the rights of its groups."""
