"""The bundled experiments."""
