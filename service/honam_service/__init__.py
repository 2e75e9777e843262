"""The HTTP service: routes, access, the model cache and the audit writer."""
