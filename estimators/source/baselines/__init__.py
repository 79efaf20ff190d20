"""The classic locators that a new one is measured against."""
