"""Whether a folder and a sweep are one study, and the tests on stored and new rows."""
