"""The rumour model on arrays. It lives here because calibrating a locator simulates it."""
