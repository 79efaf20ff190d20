"""The `arrival` locator, which scores a candidate by the law of arrival times. docs/arrival.md derives it."""
